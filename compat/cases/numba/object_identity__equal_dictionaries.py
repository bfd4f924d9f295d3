"""Asks whether two dictionaries with equal items are one object."""

from numba import njit


def kernel():
    one, other = {1: 2}, {1: 2}
    same = one
    return one is other, one is same


def compiled():
    return njit(kernel)()


def reference():
    return kernel()
