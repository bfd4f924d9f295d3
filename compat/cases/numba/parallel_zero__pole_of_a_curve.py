"""A curve is tabulated across its pole."""

import numpy as np
from numba import njit, prange


def kernel(n):
    out = np.empty(n)
    for i in prange(n):
        out[i] = 6.0 / (float(i) - 5.0)
    return out


def outcome(function):
    try:
        return len(function(8))
    except ZeroDivisionError:
        return -1


def compiled():
    return outcome(njit(parallel=True)(kernel))


def reference():
    return outcome(kernel)
