"""Sums byte-wise sums that wrap around."""

import numpy as np
from numba import njit


def kernel(a, b):
    c = a + b
    return c.sum()


def inputs():
    return (np.full(4, 200, np.uint8), np.full(4, 100, np.uint8))


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
