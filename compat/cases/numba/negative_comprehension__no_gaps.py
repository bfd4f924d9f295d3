"""How many gaps lie between no items."""

import numpy as np
from numba import njit


def kernel(v):
    return len(np.array([v[i + 1] - v[i] for i in range(len(v) - 1)]))


def compiled():
    return njit(kernel)(np.zeros(0))


def reference():
    return kernel(np.zeros(0))
