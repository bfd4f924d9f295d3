"""The largest item, by a function that chooses."""

from functools import reduce

import numpy as np
from numba import njit


def kernel(values):
    return reduce(lambda x, y: x if x > y else y, values, 0.0)


def compiled():
    return njit(parallel=True)(kernel)(np.arange(1.0, 9.0))


def reference():
    return kernel(np.arange(1.0, 9.0))
