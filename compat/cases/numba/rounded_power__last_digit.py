"""Finds the last digit of a large square."""

from numba import njit


def kernel(n):
    return n**2 % 10


def compiled():
    return njit(kernel)(1_000_000_001)


def reference():
    return kernel(1_000_000_001)
