"""Reverses a list by assigning it to itself."""

from numba import njit


def kernel(first):
    items = [first, 2, 3]
    items[::-1] = items
    return items


def compiled():
    return njit(kernel)(1)


def reference():
    return kernel(1)
