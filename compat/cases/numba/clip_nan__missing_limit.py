"""Clips against a limit for each item, one of which is missing."""

import numpy as np
from numba import njit


def kernel(values, floors):
    return values.clip(floors, None)


def compiled():
    return njit(kernel)(np.array([1.0, 2.0, 3.0]), np.array([2.0, np.nan, 0.0]))


def reference():
    return kernel(np.array([1.0, 2.0, 3.0]), np.array([2.0, np.nan, 0.0]))
