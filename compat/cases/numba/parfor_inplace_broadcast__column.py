"""Scales each row by a column vector in place."""

import numpy as np
from numba import njit


def kernel(m, c):
    m *= c.reshape(3, 1)
    return m


def inputs():
    return (np.ones((3, 2)), np.arange(1.0, 9.0)[:3])


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
