"""Adds up the rows of a matrix without an in-place operator."""

import numpy as np
from numba import njit, prange


def kernel(matrix):
    total = np.zeros(matrix.shape[1])
    for i in prange(len(matrix)):
        total = total + matrix[i]
    return total


def compiled():
    return njit(parallel=True)(kernel)(np.arange(12.0).reshape(4, 3))


def reference():
    return kernel(np.arange(12.0).reshape(4, 3))
