"""Measures a label that holds a float."""

from numba import njit


def kernel(x):
    return len(f"at {x}")


def compiled():
    return njit(kernel)(2.5)


def reference():
    return kernel(2.5)
