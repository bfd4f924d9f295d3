"""Symmetrises a matrix in place."""

import numpy as np
from numba import njit


def kernel(m):
    m += m.T
    return m


def inputs():
    return (np.arange(9.0).reshape(3, 3),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
