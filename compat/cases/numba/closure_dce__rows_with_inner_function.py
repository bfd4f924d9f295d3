"""Writes into the rows of a matrix in a function that holds an inner function."""

import numpy as np
from numba import njit


def kernel(m, j):
    def twice(x):
        return 2.0 * x

    for row in m:
        row[j] = twice(2.0)
    return m


def compiled():
    return njit(kernel)(np.zeros((2, 3)), 1)


def reference():
    return kernel(np.zeros((2, 3)), 1)
