"""Finds the bins of single-precision values, of which one is missing."""

import numpy as np
from numba import njit


def kernel(edges, values):
    return np.searchsorted(edges, values)


def compiled():
    return njit(kernel)(np.float32([1, 2, 3]), np.float32([7, 5, np.nan]))


def reference():
    return kernel(np.float32([1, 2, 3]), np.float32([7, 5, np.nan]))
