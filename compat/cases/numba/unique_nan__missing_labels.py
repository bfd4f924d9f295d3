"""Lists the labels of a column in which two are missing."""

import numpy as np
from numba import njit


def kernel(labels):
    return np.unique(labels)


def compiled():
    return njit(kernel)(np.array([2, np.nan, 1, np.nan, 2]))


def reference():
    return kernel(np.array([2, np.nan, 1, np.nan, 2]))
