"""Rounds a time in nanoseconds, which is whole already."""

import math

from numba import njit


def kernel(time):
    return math.floor(time) % 1000, round(time) % 1000


def compiled():
    return njit(kernel)(1_700_000_000_123_456_789)


def reference():
    return kernel(1_700_000_000_123_456_789)
