"""Keeps the running sum and product of bytes."""

import numpy as np
from numba import njit


def kernel(counts):
    return np.cumsum(counts)[-1], counts.cumprod()[-1]


def compiled():
    return njit(kernel)(np.array([200, 100], np.uint8))


def reference():
    return kernel(np.array([200, 100], np.uint8))
