"""A stencil chooses the array that it reads from."""

import numpy as np
from numba import stencil

A = np.array([1.0, 9.0, 2.0, 7.0, 4.0, 3.0, 8.0])


def chosen(a, b):
    source = a if a[0] > 3 else b
    return source[1] + b[1]


def compiled():
    return stencil(chosen)(A, A * 10)


def reference():
    return np.pad(np.where(A[:-1] > 3, A[1:], A[1:] * 10) + A[1:] * 10, (0, 1))
