"""Repeats a block of weights in a pattern of integers."""

import numpy as np
from numba import njit


def kernel(pattern, weights):
    return np.kron(pattern, weights)


def compiled():
    return njit(kernel)(np.array([1, 2]), np.array([0.25, 0.5]))


def reference():
    return kernel(np.array([1, 2]), np.array([0.25, 0.5]))
