"""Counts the items that are not zero, with a double negation."""

import numpy as np
from numba import njit


def kernel(values):
    count = 0
    for x in values:
        count += not not x  # noqa: SIM208
    return count


def compiled():
    return njit(kernel)(np.array([0, 5, 0, 12, -3]))


def reference():
    return kernel(np.array([0, 5, 0, 12, -3]))
