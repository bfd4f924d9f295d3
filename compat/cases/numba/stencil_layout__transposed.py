"""A stencil reads a transposed array, and the function goes on to use its result."""

import numpy as np
from numba import njit, stencil

A = (np.arange(18.0) ** 2).reshape(3, 6).T


@stencil
def difference(a):
    return a[1, 0] - a[-1, 0]


def kernel(a):
    return difference(a) * 0.5


def compiled():
    return njit(kernel)(A)


def reference():
    result = np.zeros(A.shape)
    result[1:-1] = (A[2:] - A[:-2]) * 0.5
    return result
