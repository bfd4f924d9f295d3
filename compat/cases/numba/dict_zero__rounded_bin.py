"""Counts values by their nearest integer, where a small negative one rounds to minus zero."""

import numpy as np
from numba import njit


def kernel(values):
    counts = {0.0: 0}
    for value in values:
        key = np.rint(value)
        counts[key] = counts.get(key, 0) + 1
    return len(counts), counts[0.0]


def compiled():
    return njit(kernel)(np.array([0.2, -0.2, 1.1]))


def reference():
    return kernel(np.array([0.2, -0.2, 1.1]))
