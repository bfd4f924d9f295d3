"""A stencil chooses the side that it reads from, which for the first cell is outside the array."""

import numpy as np
from numba import stencil

A = np.array([5.0, 9.0, 2.0, 7.0, 4.0, 3.0, 8.0])


def upwind(a):
    k = -1
    if a[0] <= 3:
        k = 1
    return a[k]


def compiled():
    return stencil(upwind)(A)


def reference():
    return np.pad(np.where(A[1:-1] > 3, A[:-2], A[2:]), 1)
