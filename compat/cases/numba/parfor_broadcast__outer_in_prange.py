"""Outer products of column and row blocks inside a parallel loop."""

import numpy as np
from numba import njit, prange


def kernel(cols, row):
    out = np.zeros((cols.shape[0], cols.shape[1], row.shape[1]))
    for i in prange(cols.shape[0]):
        out[i] = cols[i] * row
    return out


def inputs():
    return (np.arange(1.0, 5.0).reshape(2, 2, 1), np.arange(1.0, 4.0).reshape(1, 3))


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
