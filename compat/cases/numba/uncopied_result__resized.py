"""Writes to a shortened copy of a vector."""

import numpy as np
from numba import njit


def kernel(v):
    np.resize(v, 2)[0] = 9
    return v


def compiled():
    return njit(kernel)(np.zeros(4))


def reference():
    return kernel(np.zeros(4))
