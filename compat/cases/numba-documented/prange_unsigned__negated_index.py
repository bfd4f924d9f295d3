"""Reads an array backwards with a negated loop index."""

import numpy as np
from numba import njit, prange


def kernel(a):
    out = np.zeros(len(a))
    for i in prange(len(a)):
        out[i] = a[-i]
    return out


def inputs():
    return (np.arange(12.0)[6:],)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
