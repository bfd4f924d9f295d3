"""Means of totals that start as a list of zeros."""

import numpy as np
from numba import njit


def kernel(values):
    totals = [0] * 2
    for i, each in enumerate(values):
        totals[i % 2] += each
    return totals[0] / len(values), totals[1] / len(values)


def compiled():
    return njit(kernel)(np.full(5, 0.5))


def reference():
    return kernel(np.full(5, 0.5))
