"""Adds device arrays in C and in Fortran order."""

import numpy as np
from numba import cuda, vectorize

A = np.arange(6.0).reshape(2, 3)


def add(a, b):
    return a + b


def compiled():
    return vectorize(["f8(f8, f8)"], target="cuda")(add)(
        cuda.to_device(A), cuda.to_device(np.asfortranarray(A))
    ).copy_to_host()


def reference():
    return A + A
