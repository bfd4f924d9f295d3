"""Stores the negated index of a loop with a start, after a loop that fills the array."""

import numpy as np
from numba import njit, prange


def kernel(n):
    out = np.zeros(n)
    for i in prange(0, n):
        out[i] = -i
    return out


def inputs():
    return (4,)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
