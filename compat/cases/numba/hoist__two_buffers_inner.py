"""Keeps the previous buffer while a fresh one is filled in an inner loop."""

import numpy as np
from numba import njit, prange


def kernel(n):
    out = np.zeros(n)
    for i in prange(n):
        prev = np.ones(2)
        for _ in range(3):
            cur = np.zeros(2)
            cur[0] = prev[0] + prev[1]
            cur[1] = prev[0]
            prev = cur
        out[i] = prev[0]
    return out


def inputs():
    return (4,)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
