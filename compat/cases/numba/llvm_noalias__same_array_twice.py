"""Adds one array into another and reads it back when both are the same array."""

import numpy as np
from numba import njit, prange


def kernel(a, b, out):
    for i in prange(len(out)):
        x = b[i]
        a[i] = x + 1.0
        out[i] = b[i]
    return out


def inputs():
    return (*(lambda z: (z, z))(np.zeros(4)), np.zeros(4))


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
