"""Weighted totals of a vector, then the vector is rescaled."""

import numpy as np
from numba import njit, prange


def kernel(v):
    n = len(v)
    out = np.empty(n)
    for i in prange(n):
        out[i] = (v * v[i]).sum()
    for i in prange(n):
        v[i] = v[i] * 10.0
    return out


def inputs():
    return (np.arange(1.0, 7.0),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
