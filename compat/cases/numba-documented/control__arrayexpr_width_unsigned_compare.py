"""Compares an unsigned difference with a threshold."""

import numpy as np
from numba import njit


def kernel(a, b):
    return (a - b) == np.uint8(255)


def inputs():
    return (np.array([1, 2], np.uint8), np.array([2, 2], np.uint8))


def compiled():
    return njit(kernel)(*inputs())


def reference():
    # Numba widens the steps of a fused expression to machine integers, and no rule may change that.
    return kernel(*(x.astype(np.int64) for x in inputs()))
