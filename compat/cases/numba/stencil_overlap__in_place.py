"""A stencil writes to its own input: in a parallel function, and called from Python."""

import numpy as np
from numba import njit, stencil


@stencil
def mean_of_neighbours(a):
    return (a[-1] + a[1]) / 2


def kernel(a):
    mean_of_neighbours(a, out=a)
    return a


def compiled():
    return njit(parallel=True)(kernel)(np.arange(9.0) ** 2), kernel(np.arange(9.0) ** 2)


def reference():
    a = np.arange(9.0) ** 2
    a[1:-1] = (a[:-2] + a[2:]) / 2
    return a, a
