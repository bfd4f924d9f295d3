"""A column that the table does not have. The table is a view, so the read stays within its base."""

import numpy as np
from numba import njit


def kernel(table, columns):
    return np.take(table, columns, axis=1)


def is_refused(function):
    try:
        function(np.zeros((4, 3))[:2], np.array([0, 5]))
    except IndexError:
        return True
    return False


def compiled():
    return is_refused(njit(kernel))


def reference():
    return is_refused(kernel)
