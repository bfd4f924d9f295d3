"""A parallel stencil of integers writes to an array of floats, and marks the border with a fraction."""

import numpy as np
from numba import njit, stencil

A = np.array([1, 9, 2, 7, 4, 3, 8])


def step(a):
    return a[1] - a[0]


def compiled():
    steps, out = stencil(cval=0.5)(step), np.zeros(7)

    @njit(parallel=True)
    def kernel(a, out):
        steps(a, out=out)

    kernel(A, out)
    return out


def reference():
    return np.append(np.diff(A), 0.5)
