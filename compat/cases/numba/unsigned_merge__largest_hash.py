"""The largest of some 64-bit hashes."""

import numpy as np
from numba import njit


def kernel(hashes):
    best = 0
    for each in hashes:
        if each > best:
            best = each
    return np.uint64(best)


def compiled():
    return njit(kernel)(np.array([5, 2**62 + 12345, 7], np.uint64))


def reference():
    return kernel(np.array([5, 2**62 + 12345, 7], np.uint64))
