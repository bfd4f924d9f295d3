"""Counts the whole intervals before a time, which lies in the past."""

import numpy as np
from numba import njit


def kernel(offsets, interval):
    return np.floor_divide(offsets, interval)


def compiled():
    return njit(kernel)(np.array([-1, -7], "m8[s]"), np.timedelta64(3, "s"))


def reference():
    return kernel(np.array([-1, -7], "m8[s]"), np.timedelta64(3, "s"))
