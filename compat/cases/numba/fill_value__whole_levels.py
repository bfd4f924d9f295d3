"""Adds up levels that are meant to be whole numbers."""

import numpy as np
from numba import njit


def kernel(level):
    return float(np.full(4, level, dtype=int).sum())


def compiled():
    return njit(kernel)(2.5)


def reference():
    return kernel(2.5)
