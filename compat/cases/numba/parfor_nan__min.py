"""Smallest element of a matrix that holds a NaN."""

import numpy as np
from numba import njit


def kernel(a):
    return np.isnan(np.min(a))


def inputs():
    return (np.array([[1.0, 5.0], [np.nan, 2.0]]),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
