"""Writes into the rows of a matrix in a function that holds a comprehension."""

import numpy as np
from numba import njit


def kernel(m, j):
    w = [2.0 * i for i in range(3)]
    for row in m:
        row[j] = w[2]
    return m


def inputs():
    return (np.zeros((2, 3)), 1)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
