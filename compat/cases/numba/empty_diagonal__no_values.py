"""Fills a diagonal from a list of values that turns out to be empty."""

import numpy as np
from numba import njit


def kernel(m, values):
    np.fill_diagonal(m, values[:0])
    return m


def compiled():
    return njit(kernel)(np.full((2, 2), np.pi), np.ones(2))


def reference():
    return kernel(np.full((2, 2), np.pi), np.ones(2))
