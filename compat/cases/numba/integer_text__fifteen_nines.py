"""The width of the largest number of fifteen digits."""

from numba import njit


def kernel(n):
    return len(str(n))


def compiled():
    return njit(kernel)(10**15 - 1)


def reference():
    return kernel(10**15 - 1)
