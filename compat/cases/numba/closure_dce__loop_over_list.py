"""Writes into each array of a list built by a comprehension."""

import numpy as np
from numba import njit


def kernel(n):
    bufs = [np.zeros(1) for _ in range(n)]
    for b in bufs:
        b[0] = 4.0
    return bufs[0][0], bufs[1][0]


def inputs():
    return (2,)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
