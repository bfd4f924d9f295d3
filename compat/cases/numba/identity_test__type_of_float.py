"""Asks whether the type of a float is `float`."""

from numba import njit


def kernel(x):
    return 1 if type(x) is float else 0


def compiled():
    return njit(kernel)(1.5)


def reference():
    return kernel(1.5)
