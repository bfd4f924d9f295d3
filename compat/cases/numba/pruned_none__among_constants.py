"""No axis and axis 0 mean the same."""

from numba import njit

FIRST = (None, 0)


def kernel(axis):
    if axis in FIRST:
        return 1
    return 2


def compiled():
    return njit(kernel)(None)


def reference():
    return kernel(None)
