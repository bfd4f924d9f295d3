"""Splits the first word off a line."""

from numba import njit


def kernel(line):
    return len(line.split(None, 1))


def compiled():
    return njit(kernel)("colour dark red")


def reference():
    return kernel("colour dark red")
