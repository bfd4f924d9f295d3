"""Picks a large integer or the loop index for each slot."""

import numpy as np
from numba import njit, prange


def kernel(n, big):
    out = np.zeros(n, np.int64)
    for i in prange(n):
        v = big if i % 2 else i
        out[i] = v
    return out


def inputs():
    return (4, 2**60 + 1)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
