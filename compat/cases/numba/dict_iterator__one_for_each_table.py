"""The first key of each table, from a list of iterators."""

from numba import njit


def kernel(n):
    tables = [{10 * i: 0, 10 * i + 1: 0, 10 * i + 2: 0} for i in range(n)]
    cursors = [iter(table) for table in tables]
    return [next(cursor) for cursor in cursors]


def compiled():
    return njit(kernel)(3)


def reference():
    return kernel(3)
