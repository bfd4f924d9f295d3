"""Orders two typed lists, of which the shorter starts with the greater item."""

from numba import njit
from numba.typed import List


def kernel(first, second):
    return first < second


def compiled():
    return njit(kernel)(List([2]), List([1, 5]))


def reference():
    return kernel([2], [1, 5])
