"""Reshapes a transposed matrix and doubles it."""

import numpy as np
from numba import njit


def kernel(a):
    return a.T.reshape(2, 3, 2) + 1.0


def inputs():
    return (np.arange(12.0).reshape(2, 6),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
