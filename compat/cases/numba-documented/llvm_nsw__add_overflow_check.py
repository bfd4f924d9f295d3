"""Detects wrap-around of a signed addition."""

import numpy as np
from numba import njit


def kernel(x):
    return x + 1 < x


def compiled():
    x = np.iinfo(np.int64).max
    return njit(kernel)(x)


def reference():
    x = np.iinfo(np.int64).max
    return kernel(np.array([x]))[0]
