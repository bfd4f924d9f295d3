"""Scales a vector by the first column of a matrix, block by block."""

import numpy as np
from numba import njit, prange


def kernel(x, w):
    out = np.zeros((w.shape[0], 4))
    for b in prange(2):
        out[:, 2 * b : 2 * b + 2] = x[2 * b : 2 * b + 2] * w[:, 0:1]
    return out


def inputs():
    return (np.arange(1.0, 5.0), np.arange(1.0, 7.0).reshape(3, 2))


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
