"""The totals of columns of bytes."""

import numpy as np
from numba import njit, vectorize

add = vectorize(["int64(int64, int64)"], identity=0)(lambda a, b: a + b)


def kernel(pixels):
    return add.reduce(pixels, axis=0)


def compiled():
    return njit(kernel)(np.full((300, 2), 200, np.uint8))


def reference():
    return kernel(np.full((300, 2), 200, np.uint8))
