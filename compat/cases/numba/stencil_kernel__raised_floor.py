"""A stencil raises a scalar parameter to the value of its cell."""

import numpy as np
from numba import njit, stencil

A = np.array([1.0, 9.0, 2.0, 7.0, 4.0, 3.0, 8.0])


def floored(a, floor):
    if a[0] > floor:
        floor = a[0]
    return floor + a[-1]


def compiled():
    raised = stencil(floored)
    return njit(lambda a: raised(a, 3.0))(A)


def reference():
    return np.pad(np.maximum(A[1:], 3.0) + A[:-1], (1, 0))
