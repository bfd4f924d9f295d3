"""A loop that writes an argument, called with its input as the output."""

import numpy as np
from numba import njit, prange


def kernel(out, a):
    for i in prange(len(a)):
        out[i] = a[i] * 2.0
    return out


def inputs():
    return (np.arange(8.0),) * 2


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
