"""Largest element of a table that has rows and no columns."""

import numpy as np
from numba import njit


def kernel(m):
    return m.max()


def refuses(function):
    try:
        function(np.zeros((3, 0)))
    except ValueError:
        return True
    return False


def compiled():
    return refuses(njit(parallel=True)(kernel))


def reference():
    return refuses(kernel)
