"""Looks for a fraction among whole numbers."""

from numba import njit


def kernel(x):
    return x in {1, 2}


def compiled():
    return njit(kernel)(1.5)


def reference():
    return kernel(1.5)
