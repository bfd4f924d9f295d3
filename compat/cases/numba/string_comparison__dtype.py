"""Asks for the type of an array by its name."""

import numpy as np
from numba import njit


def kernel(a):
    return a.dtype == "float64"


def compiled():
    return njit(kernel)(np.ones(2))


def reference():
    return kernel(np.ones(2))
