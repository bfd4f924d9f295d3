"""Writes to each row of a matrix in a kernel that holds an inner function."""

import numpy as np
from numba import cuda


def kernel(m):
    def value():
        return 7.0

    j = int(m[0, 0])
    for row in m:
        row[j] = value()


def inputs():
    return (np.ones((2, 3)),)


def compiled():
    arrays = [cuda.to_device(array) for array in inputs()]
    cuda.jit(kernel)[1, 1](*arrays)
    return arrays[-1].copy_to_host()


def reference():
    arrays = inputs()
    kernel(*arrays)
    return arrays[-1]
