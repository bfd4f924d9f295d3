"""Sums slices of an array of known length, and of one whose length is not known."""

import numpy as np
from numba import njit


def kernel(a):
    steps = np.ones(8)
    return (steps[2:5] * 2.0).sum() + (a[1:] - a[:-1]).sum()


def inputs():
    return (np.arange(6.0) ** 2,)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
