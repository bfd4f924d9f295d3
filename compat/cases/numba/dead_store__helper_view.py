"""Writes through a view returned by a helper."""

import numpy as np
from numba import njit


@njit
def tail(a):
    return a[1:]


def kernel(a):
    v = tail(a)
    v[:] = 3.0
    return a


def inputs():
    return (np.zeros(4),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
