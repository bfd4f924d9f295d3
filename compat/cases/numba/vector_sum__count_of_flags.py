"""Counts the flags of a vector along its only axis."""

import numpy as np
from numba import njit


def kernel(flags):
    return flags.sum(axis=0)


def compiled():
    return njit(kernel)(np.array([True, False, True, True]))


def reference():
    return kernel(np.array([True, False, True, True]))
