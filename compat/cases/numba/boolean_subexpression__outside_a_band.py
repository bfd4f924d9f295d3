"""Marks the values outside a band, with a product for the conjunction."""

import numpy as np
from numba import njit


def kernel(values):
    return ~((values > 1) * (values < 4))


def compiled():
    return njit(kernel)(np.arange(6))


def reference():
    return kernel(np.arange(6))
