"""Adds up the whole parts of floats."""

import numpy as np
from numba import njit


def kernel(values):
    return np.sum(values, dtype=np.int64)


def compiled():
    return njit(kernel)(np.array([2.5, -1.5]))


def reference():
    return kernel(np.array([2.5, -1.5]))
