"""A block that is declared to return a contiguous array returns a strided view."""

import numpy as np
from numba import njit, objmode

A = np.array([1.0, 9.0, 2.0, 7.0, 4.0, 3.0, 8.0])


def kernel(a):
    with objmode(picked="float64[::1]"):
        picked = a.cumsum()[::2]
    return picked[1]


def compiled():
    return njit(kernel)(A)


def reference():
    return kernel(A)
