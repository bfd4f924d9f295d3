"""Returns a name that ends in the Chinese numeral for one."""

import numpy as np
from numba import njit


def kernel(names):
    return names[0]


def compiled():
    return njit(kernel)(np.array(["\u7b2c\u4e00", "other"]))


def reference():
    return kernel(np.array(["\u7b2c\u4e00", "other"]))
