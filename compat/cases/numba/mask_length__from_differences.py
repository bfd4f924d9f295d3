"""Selects with a mask that is made from differences, and so is one too short."""

import numpy as np
from numba import njit


def kernel(values):
    return values[values[1:] > values[:-1]]


def is_refused(function):
    try:
        function(np.array([1.0, 3.0, 2.0, 5.0]))
    except IndexError:
        return True
    return False


def compiled():
    return is_refused(njit(kernel))


def reference():
    return is_refused(kernel)
