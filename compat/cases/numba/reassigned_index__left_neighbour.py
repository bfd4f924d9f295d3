"""Each item's left neighbour, and the first item itself."""

import numpy as np
from numba import njit, prange


def kernel(a):
    out = np.empty_like(a)
    for i in prange(len(a)):
        j = i
        if i > 0:
            j = i - 1
        out[i] = a[j]
    return out


def compiled():
    return njit(parallel=True)(kernel)(np.arange(5.0))


def reference():
    return kernel(np.arange(5.0))
