"""A sum that is weighted by each size, as it was before it was doubled."""

import numpy as np
from numba import njit


def kernel(size, v):
    total = 0.0
    for _ in range(3):
        last = size
        size = size * 2
        total += v.sum() * last
    return total


def compiled():
    return njit(parallel=True)(kernel)(3, np.ones(4))


def reference():
    return kernel(3, np.ones(4))
