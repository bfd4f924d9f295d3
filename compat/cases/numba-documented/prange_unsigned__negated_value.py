"""Stores the negated loop index."""

import numpy as np
from numba import njit, prange


def kernel(n):
    out = np.zeros(n)
    for i in prange(n):
        out[i] = -i
    return out


def inputs():
    return (4,)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
