"""The length of the first long array in a tuple."""

import numpy as np
from numba import literal_unroll, njit


def kernel(parts):
    n = 0
    for part in literal_unroll(parts):
        n = len(part)
        if n > 2:
            return n
    return -1


def compiled():
    return njit(kernel)((np.arange(2), np.arange(3.0)))


def reference():
    return kernel((np.arange(2), np.arange(3.0)))
