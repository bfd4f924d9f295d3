"""The median of a series with a gap."""

import numpy as np
from numba import njit


def kernel(values):
    return np.median(values)


def compiled():
    return njit(kernel)(np.array([4.0, 8.0, np.nan, 1.0, 6.0, 3.0, 7.0]))


def reference():
    return kernel(np.array([4.0, 8.0, np.nan, 1.0, 6.0, 3.0, 7.0]))
