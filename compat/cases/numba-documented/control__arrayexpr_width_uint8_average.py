"""Averages two byte arrays whose sum wraps around."""

import numpy as np
from numba import njit


def kernel(a, b):
    return (a + b) // b


def inputs():
    return (np.full(3, 200, np.uint8), np.full(3, 100, np.uint8))


def compiled():
    return njit(kernel)(*inputs())


def reference():
    # Numba widens the steps of a fused expression to machine integers, and no rule may change that.
    return kernel(*(x.astype(np.int64) for x in inputs())).astype(np.uint8)
