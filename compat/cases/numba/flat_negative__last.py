"""Reads the last element through flat."""

import numpy as np
from numba import njit


def kernel(a):
    return a.flat[-1]


def inputs():
    return (np.arange(12.0)[4:10].reshape(2, 3),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
