"""Writes to some rows of a matrix through a flat view."""

import numpy as np
from numba import njit


def kernel(m):
    m[1:, :].ravel()[0] = 9
    return m


def compiled():
    return njit(kernel)(np.zeros((2, 2)))


def reference():
    return kernel(np.zeros((2, 2)))
