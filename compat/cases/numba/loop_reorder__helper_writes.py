"""Reads an item between two loops, the first of which fills the array through a helper."""

import numpy as np
from numba import njit, prange


@njit
def fill(a, i):
    a[i] = i + 1.0


def kernel(a, n):
    out = np.empty(n)
    for i in prange(n):
        fill(a, i)
    first = a[0]
    for i in prange(n):
        out[i] = first + i
    return out


def compiled():
    return njit(parallel=True)(kernel)(np.zeros(4), 4)


def reference():
    return kernel(np.zeros(4), 4)
