"""A parallel stencil sums every other item of its window."""

import numpy as np
from numba import njit, stencil

A = np.array([1.0, 9.0, 2.0, 7.0, 4.0, 3.0, 8.0])


def window(a):
    return a[-2:3:2].sum()


def compiled():
    summed = stencil(neighborhood=((-2, 2),))(window)
    return njit(parallel=True)(lambda a: summed(a))(A)


def reference():
    return np.pad(A[:-4] + A[2:-2] + A[4:], 2)
