"""Whether a table marks a key."""

from numba import njit


def kernel(key):
    flags = {1: True, 2: False}
    return flags.get(key) is True


def compiled():
    return njit(kernel)(1)


def reference():
    return kernel(1)
