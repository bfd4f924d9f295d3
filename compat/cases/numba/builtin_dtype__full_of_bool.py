"""Fills an array of flags from a number."""

import numpy as np
from numba import njit


def kernel(level):
    return np.full(4, level, dtype=bool)


def compiled():
    return njit(kernel)(2.5)


def reference():
    return kernel(2.5)
