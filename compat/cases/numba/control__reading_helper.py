"""Calls a helper that only reads, in the middle of an array expression."""

import numpy as np
from numba import njit


@njit
def first(a):
    return a[0]


def kernel(a):
    return a * 2.0 + first(a)


def inputs():
    return (np.arange(1.0, 5.0),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
