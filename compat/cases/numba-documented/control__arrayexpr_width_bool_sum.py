"""Adds two boolean arrays and scales the result."""

import numpy as np
from numba import njit


def kernel(a, b):
    return (a + b) * 1.5


def inputs():
    return (np.array([True, True]), np.array([True, False]))


def compiled():
    return njit(kernel)(*inputs())


def reference():
    # Numba widens the steps of a fused expression to machine integers, and no rule may change that.
    return kernel(*(x.astype(np.int64) for x in inputs()))
