"""A prange sums rows into an array, and an enclosing loop runs it three times."""

import numpy as np
from numba import njit, prange


def kernel(m):
    total = np.zeros(m.shape[1])
    for _ in range(3):
        for i in prange(len(m)):
            total += m[i]
    return total


def results(function):
    return [function(np.full((6, 3), float(k))) for k in range(1, 5)]


def compiled():
    return results(njit(parallel=True)(kernel))


def reference():
    return results(kernel)
