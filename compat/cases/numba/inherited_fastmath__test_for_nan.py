"""A test for NaN, which a function with fastmath happens to call first."""

import math

from numba import njit


def is_missing(x):
    return math.isnan(x)


def compiled():
    helper = njit(is_missing)
    njit(fastmath=True)(lambda x: helper(x))(1.0)
    return njit(lambda x: helper(x))(math.nan)


def reference():
    return is_missing(math.nan)
