"""The total of a table, on top of an opening balance."""

import numpy as np
from numba import njit, vectorize

add = vectorize(["int64(int64, int64)"], identity=0)(lambda a, b: a + b)


def kernel(table):
    return add.reduce(table, axis=(0, 1), initial=5)


def compiled():
    return njit(kernel)(np.arange(6).reshape(2, 3))


def reference():
    return kernel(np.arange(6).reshape(2, 3))
