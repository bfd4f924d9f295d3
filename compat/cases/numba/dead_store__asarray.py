"""Writes through asarray of an argument."""

import numpy as np
from numba import njit, prange


def kernel(a):
    v = np.asarray(a)
    for i in prange(len(v)):
        v[i] = i + 1.0
    return a


def inputs():
    return (np.zeros(4),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
