"""Readings in tenths, in bins of a tenth."""

import numpy as np
from numba import njit


def kernel(readings):
    return np.histogram(readings, 10)


def compiled():
    return njit(kernel)(np.arange(11) / 10)


def reference():
    return kernel(np.arange(11) / 10)
