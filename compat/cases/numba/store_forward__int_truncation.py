"""Stores floats into an integer scratch array and reads them back."""

import numpy as np
from numba import njit, prange


def kernel(a):
    n = len(a)
    tmp = np.empty(n, np.int64)
    out = np.empty(n)
    for i in prange(n):
        tmp[i] = a[i]
        out[i] = tmp[i]
    return out


def inputs():
    return (np.array([0.5, 1.5, 2.5, 3.5]),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
