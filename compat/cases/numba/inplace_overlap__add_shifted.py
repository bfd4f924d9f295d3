"""Adds each element's left neighbour in place."""

import numpy as np
from numba import njit


def kernel(a):
    a[1:] += a[:-1]
    return a


def inputs():
    return (np.arange(1.0, 7.0),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
