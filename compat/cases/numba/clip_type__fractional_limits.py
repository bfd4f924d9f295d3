"""Clips integers to limits that lie between them."""

import numpy as np
from numba import njit


def kernel(counts):
    return np.clip(counts, 0.5, 2.5)


def compiled():
    return njit(kernel)(np.arange(4))


def reference():
    return kernel(np.arange(4))
