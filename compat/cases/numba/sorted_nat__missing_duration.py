"""Sorts durations of which one is missing."""

import numpy as np
from numba import njit


def kernel(durations):
    durations.sort()
    return durations.view(np.int64)


def compiled():
    return njit(kernel)(np.array([3, "NaT", 1], "m8[s]"))


def reference():
    return kernel(np.array([3, "NaT", 1], "m8[s]"))
