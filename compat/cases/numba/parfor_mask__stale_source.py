"""Saves masked values, clears the source, then writes the saved values elsewhere."""

import numpy as np
from numba import njit


def kernel(a, b, m):
    saved = b[m]
    b[:] = 0.0
    a[m] = saved
    return a


def inputs():
    return (np.zeros(4), np.arange(1.0, 5.0), np.array([True, False, True, True]))


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
