"""Two loops that use one array at the same index."""

import numpy as np
from numba import njit, prange


def kernel(a):
    n = len(a)
    t, out = np.empty(n), np.empty(n)
    for i in prange(n):
        t[i] = a[i] + i
    for i in prange(n):
        out[i] = t[i] * 2.0
    return out


def inputs():
    return (np.arange(8.0),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
