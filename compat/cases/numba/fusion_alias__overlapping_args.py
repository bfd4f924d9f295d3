"""Fills one argument and copies another that is its mirror view."""

import numpy as np
from numba import njit, prange


def kernel(a, b, out):
    n = len(out)
    for i in prange(n):
        a[i] = i + 1.0
    for i in prange(n):
        out[i] = b[i]
    return out


def inputs():
    return (*(lambda z: (z, z[::-1]))(np.zeros(6)), np.zeros(6))


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
