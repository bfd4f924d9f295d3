"""One prange fills a table's first column, and the next sums the table's rows into an array."""

import numpy as np
from numba import njit, prange


def kernel(column, table):
    n = len(column)
    total = np.zeros(3)
    for i in prange(n):
        column[i] = i + 1.0
    for i in prange(n):
        total += table[n - 1 - i]
    return total


def results(function):
    tables = [np.ones((6, 3)) for _ in range(100)]
    return np.array([function(table[:, 0], table) for table in tables])


def compiled():
    return results(njit(parallel=True)(kernel))


def reference():
    return results(kernel)
