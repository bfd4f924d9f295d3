"""A chain of array expressions and a sum, which fuse into one loop."""

import numpy as np
from numba import njit


def kernel(a, b):
    t = a * 2.0 + b
    return (t * t).sum()


def inputs():
    return np.arange(8.0), np.ones(8)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
