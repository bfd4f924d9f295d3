"""A function that takes one value or many."""

import numpy as np
from numba import njit


def kernel(x):
    return len(x) if hasattr(x, "__len__") else 1


def compiled():
    return njit(kernel)(np.zeros(3))


def reference():
    return kernel(np.zeros(3))
