"""Writes into the rows obtained by iterating over a matrix."""

import numpy as np
from numba import njit


def kernel(m):
    for row in m:
        row[:] = 2.0
    return m


def inputs():
    return (np.zeros((2, 3)),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
