"""Subtracts two pixels after converting each with int()."""

import numpy as np
from numba import njit


def kernel(pixels):
    return abs(int(pixels[0]) - int(pixels[1]))


def compiled():
    return njit(kernel)(np.array([10, 200], np.uint8))


def reference():
    return kernel(np.array([10, 200], np.uint8))
