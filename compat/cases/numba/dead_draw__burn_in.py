"""The first number after a burn-in."""

import numpy as np
from numba import njit


def kernel(n):
    np.random.seed(0)
    for _ in range(n):
        np.random.rand()
    return np.random.rand() + np.zeros(2)


def compiled():
    return njit(parallel=True)(kernel)(5)


def reference():
    return kernel(5)
