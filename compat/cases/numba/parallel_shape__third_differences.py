"""The third differences of a vector."""

import numpy as np
from numba import njit


def kernel(a):
    for _ in range(3):
        a = a[1:] - a[:-1]
    return a


def compiled():
    return njit(parallel=True)(kernel)(np.arange(8.0) ** 4)


def reference():
    return kernel(np.arange(8.0) ** 4)
