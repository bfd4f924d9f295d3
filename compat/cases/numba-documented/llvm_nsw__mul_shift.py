"""Multiplies an integer array with wrap-around and shifts it back."""

import numpy as np
from numba import njit


def kernel(a):
    return (a * 4) >> 2


def compiled():
    a = np.array([2**62 + 5, 2], np.int64)
    return njit(kernel)(a)


def reference():
    a = np.array([2**62 + 5, 2], np.int64)
    return kernel(a)
