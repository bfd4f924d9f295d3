"""Finds the last digits of large powers."""

import numpy as np
from numba import njit


def kernel(exponents):
    return np.power(3, exponents) % 1000


def compiled():
    return njit(kernel)(np.array([38, 39]))


def reference():
    return kernel(np.array([38, 39]))
