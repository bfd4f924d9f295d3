"""A scratch array that each iteration fills and drops, which is hoisted."""

import numpy as np
from numba import njit, prange


def kernel(a):
    out = np.empty(len(a))
    for i in prange(len(a)):
        scratch = np.empty(2)
        scratch[0] = a[i]
        scratch[1] = 1.0
        out[i] = scratch[0] + scratch[1]
    return out


def inputs():
    return (np.arange(8.0),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
