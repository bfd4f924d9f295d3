"""Stores through an index array that is the target itself."""

import numpy as np
from numba import njit


def kernel(order):
    order[order] = 0
    return order


def inputs():
    return (np.array([1, 2, 3, 0]),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
