"""Adds a scaled array to the result of a helper that then changes the array."""

import numpy as np
from numba import njit


@njit
def bump(a):
    a += 10.0
    return a


def kernel(a):
    return a * 2.0 + bump(a)


def inputs():
    return (np.arange(3.0),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
