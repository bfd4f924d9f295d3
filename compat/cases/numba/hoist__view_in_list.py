"""Collects a view of a fresh array per iteration in a list."""

import numpy as np
from numba import njit, prange


def kernel(n):
    res = [np.zeros(2) for _ in range(n)]
    for i in prange(n):
        b = np.zeros(3)
        b[1] = i
        res[i] = b[1:]
    return [r[0] for r in res]


def inputs():
    return (4,)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
