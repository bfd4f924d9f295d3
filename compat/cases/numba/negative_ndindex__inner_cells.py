"""Counts the inner cells of a grid that is too small to have any."""

import numpy as np
from numba import njit


def kernel(rows, columns):
    count = 0
    for _ in np.ndindex(rows - 2, columns - 2):
        count += 1
    return count


def is_refused(function):
    try:
        function(1, 5)
    except ValueError:
        return True
    return False


def compiled():
    return is_refused(njit(kernel))


def reference():
    return is_refused(kernel)
