"""Picks the longer of a wait in seconds and one in milliseconds."""

import numpy as np
from numba import njit


def kernel(a, b):
    return np.maximum(a, b).view(np.int64)


def compiled():
    return njit(kernel)(np.array([7], "m8[s]"), np.array([3000], "m8[ms]"))


def reference():
    return kernel(np.array([7], "m8[s]"), np.array([3000], "m8[ms]"))
