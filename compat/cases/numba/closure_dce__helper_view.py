"""Writes through a helper's view in a function that holds a comprehension."""

import numpy as np
from numba import njit


@njit
def tail(a):
    return a[1:]


def kernel(a, j):
    w = [i + 1.0 for i in range(2)]
    v = tail(a)
    v[j] = w[1]
    return a


def inputs():
    return (np.zeros(3), 0)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
