"""Lays out a grid whose step is infinite, which leaves only its first point."""

import numpy as np
from numba import njit


def kernel(start, stop, step):
    return np.arange(start, stop, step).size


def compiled():
    return njit(kernel)(1.0, 2.0, np.inf)


def reference():
    return kernel(1.0, 2.0, np.inf)
