"""A weighted mean of bytes."""

import numpy as np
from numba import njit


def kernel(pixels, weights):
    return np.average(pixels, weights=weights)


def compiled():
    return njit(kernel)(np.array([100, 200], np.uint8), np.array([4, 4], np.uint8))


def reference():
    return kernel(np.array([100, 200], np.uint8), np.array([4, 4], np.uint8))
