"""Largest element of an array that holds a NaN."""

import numpy as np
from numba import njit


def kernel(a):
    return np.isnan(a.max())


def inputs():
    return (np.array([1.0, np.nan, 3.0, 2.0]),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
