"""The sum of a vector that is cut into rows of three."""

import numpy as np
from numba import njit


def kernel(a):
    return a.reshape((-1, 3)).sum()


def compiled():
    return njit(parallel=True)(kernel)(np.arange(12.0))


def reference():
    return kernel(np.arange(12.0))
