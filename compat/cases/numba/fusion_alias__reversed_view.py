"""Fills an array, then copies it out through a reversed view."""

import numpy as np
from numba import njit, prange


def kernel(a, out):
    n = len(a)
    r = a[::-1]
    for i in prange(n):
        a[i] = i + 1.0
    for i in prange(n):
        out[i] = r[i]
    return out


def inputs():
    return (np.zeros(6), np.zeros(6))


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
