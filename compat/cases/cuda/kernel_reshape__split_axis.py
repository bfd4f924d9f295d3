"""Splits an axis of a Fortran-ordered array inside a kernel."""

import numpy as np
from numba import cuda


def kernel(a, out):
    split = a.reshape(2, 2, 3)
    for i in range(2):
        for j in range(2):
            out[i, j] = split[i, j, 1]


def inputs():
    return np.asfortranarray(np.arange(12.0).reshape(4, 3)), np.zeros((2, 2))


def compiled():
    arrays = [cuda.to_device(array) for array in inputs()]
    cuda.jit(kernel)[1, 1](*arrays)
    return arrays[-1].copy_to_host()


def reference():
    arrays = inputs()
    kernel(*arrays)
    return arrays[-1]
