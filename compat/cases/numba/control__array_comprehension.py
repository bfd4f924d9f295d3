"""Builds a matrix from nested comprehensions."""

import numpy as np
from numba import njit


def kernel(n):
    return np.array([[i * 2.0 + j for j in range(n)] for i in range(n)])


def inputs():
    return (3,)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
