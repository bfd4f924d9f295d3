"""Tests a label that may be None for inequality."""

from numba import njit


def kernel(degrees):
    label = "hot" if degrees > 30 else None
    return label != "hot"


def compiled():
    return njit(kernel)(35)


def reference():
    return kernel(35)
