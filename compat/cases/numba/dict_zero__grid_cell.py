"""Looks a cell up by coordinates, one of which rounds to minus zero."""

import numpy as np
from numba import njit


def kernel(x, y):
    return {(0.0, 1.0): 42}.get((np.rint(x), np.rint(y)), -1)


def compiled():
    return njit(kernel)(-0.2, 1.1)


def reference():
    return kernel(-0.2, 1.1)
