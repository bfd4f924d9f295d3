"""Clears the masked items of a new array."""

import numpy as np
from numba import njit


def kernel(a):
    out = a * 2.0
    out[a > 3.0] = 0.0
    return out


def inputs():
    return (np.arange(8.0),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
