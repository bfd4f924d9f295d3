"""A generator yields each pair of values, and reads the pair again afterwards."""

import numpy as np
from numba import njit


def kernel(values, total):
    for start in range(0, values.size, 2):
        pair = values[start : start + 2].copy()
        yield pair
        total[0] += pair[0]


def inputs():
    return np.arange(1.0, 9.0), np.zeros(1)


def compiled():
    return list(njit(kernel)(*inputs()))


def reference():
    return list(kernel(*inputs()))
