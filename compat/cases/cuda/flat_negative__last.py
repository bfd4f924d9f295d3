"""Reads the last element of a row through flat."""

import numpy as np
from numba import cuda


def kernel(a, out):
    out[0] = a[1].flat[-1]


def inputs():
    return np.arange(6.0).reshape(2, 3), np.zeros(1)


def compiled():
    arrays = [cuda.to_device(array) for array in inputs()]
    cuda.jit(kernel)[1, 1](*arrays)
    return arrays[-1].copy_to_host()


def reference():
    arrays = inputs()
    kernel(*arrays)
    return arrays[-1]
