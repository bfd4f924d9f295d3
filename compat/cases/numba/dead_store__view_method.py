"""Writes through a same-dtype view of a fresh array."""

import numpy as np
from numba import njit, prange


def kernel(n):
    a = np.zeros(n)
    v = a.view(np.float64)
    for i in prange(n):
        v[i] = i + 1.0
    return a


def inputs():
    return (4,)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
