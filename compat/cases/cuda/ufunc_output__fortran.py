"""A ufunc writes to a Fortran-ordered device array."""

import numpy as np
from numba import cuda, vectorize

A = np.arange(6.0).reshape(2, 3)


def add(a, b):
    return a + b


def compiled():
    out = cuda.to_device(np.zeros((2, 3), order="F"))
    vectorize(["f8(f8, f8)"], target="cuda")(add)(A, A, out=out)
    return out.copy_to_host()


def reference():
    return A + A
