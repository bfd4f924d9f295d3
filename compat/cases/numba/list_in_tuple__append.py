"""Appends to a list that is passed in a tuple."""

from numba import njit


def kernel(pair):
    pair[0].append(pair[1])
    return pair[0]


def compiled():
    return njit(kernel)(([1], 2))


def reference():
    return kernel(([1], 2))
