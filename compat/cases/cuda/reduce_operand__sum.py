"""Sums a device array, and reads it again."""

import numpy as np
from numba import cuda, vectorize

A = np.arange(8.0)


def add(a, b):
    return a + b


def compiled():
    device = cuda.to_device(A)
    return vectorize(["f8(f8, f8)"], target="cuda")(add).reduce(device), device.copy_to_host()


def reference():
    return A.sum(), A
