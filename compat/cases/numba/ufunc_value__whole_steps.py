"""Counts the whole steps that fit in each length."""

import numpy as np
from numba import njit


def kernel(lengths):
    return np.floor_divide(lengths, 0.1)


def compiled():
    return njit(kernel)(np.array([4.0, 1.0, 0.25]))


def reference():
    return kernel(np.array([4.0, 1.0, 0.25]))
