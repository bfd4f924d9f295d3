"""The length of two names that were joined."""

from numba import njit


def kernel(a, b):
    return len(b"".join([a, b]))


def compiled():
    return njit(kernel)(b"oak", b"birch")


def reference():
    return kernel(b"oak", b"birch")
