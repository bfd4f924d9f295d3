"""Shifts integers by counts of 64 and more."""

import numpy as np
from numba import njit


def kernel(a, k):
    return a >> k


def compiled():
    a, k = np.array([1024, 1024]), np.array([64, 66])
    return njit(kernel)(a, k)


def reference():
    a, k = np.array([1024, 1024]), np.array([64, 66])
    return kernel(a, k)
