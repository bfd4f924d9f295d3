"""Adds up the digits of a decimal fraction."""

import numpy as np
from numba import njit

TOLERANCE = 1e-15


def kernel(digits):
    total = 0.0
    for place in range(len(digits)):
        total += digits[place] * 10 ** (-1 - place)
    return total


def compiled():
    return njit(kernel)(np.array([2.0, 5.0]))


def reference():
    return kernel(np.array([2.0, 5.0]))
