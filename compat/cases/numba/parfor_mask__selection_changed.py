"""Doubles a masked selection in place and writes it to another array."""

import numpy as np
from numba import njit


def kernel(a, b, m):
    t = b[m]
    t[0] = 99.0
    a[m] = t
    return a


def inputs():
    return (np.zeros(4), np.arange(1.0, 5.0), np.array([False, True, True, False]))


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
