"""Calls an inner function with only some of its optional arguments."""

from numba import njit


def kernel(x):
    def line(x, slope=1, offset=0):
        return slope * x + offset

    return line(x, 3), line(x, offset=3)


def compiled():
    return njit(kernel)(5)


def reference():
    return kernel(5)
