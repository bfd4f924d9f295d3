"""Adds the rows of a matrix into a new array."""

import numpy as np
from numba import njit


def kernel(m):
    total = np.zeros(m.shape[1])
    for row in m:
        total += row
    return total


def inputs():
    return (np.arange(12.0).reshape(4, 3),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
