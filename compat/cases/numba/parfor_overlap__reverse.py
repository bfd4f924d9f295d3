"""Reverses an array by slice assignment."""

import numpy as np
from numba import njit


def kernel(a):
    a[:] = a[::-1]
    return a


def inputs():
    return (np.arange(1.0, 9.0),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
