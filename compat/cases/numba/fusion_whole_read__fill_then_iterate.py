"""Fills a vector, then totals the whole vector for each element."""

import numpy as np
from numba import njit, prange


def kernel(v, out):
    n = len(v)
    for i in prange(n):
        v[i] = i + 1.0
    for i in prange(n):
        t = v[i]
        for x in v:
            t += x
        out[i] = t
    return out


def inputs():
    return (np.zeros(6), np.zeros(6))


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
