"""A block that is declared to return floats returns integers."""

import numpy as np
from numba import njit, objmode

A = np.array([1.0, 9.0, 2.0, 7.0, 4.0, 3.0, 8.0])


def kernel(a):
    with objmode(ranks="float64[:]"):
        ranks = a.argsort()
    return ranks * 0.5


def compiled():
    return njit(kernel)(A)


def reference():
    return kernel(A)
