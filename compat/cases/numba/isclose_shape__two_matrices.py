"""Compares two matrices item by item."""

import numpy as np
from numba import njit


def kernel(a, b):
    return np.isclose(a, b)


def compiled():
    return njit(kernel)(np.eye(2), np.ones((2, 2)))


def reference():
    return kernel(np.eye(2), np.ones((2, 2)))
