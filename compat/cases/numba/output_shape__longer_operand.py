"""Adds four numbers to three."""

import numpy as np
from numba import njit


def kernel(totals, amounts):
    totals += amounts


def is_refused(function):
    try:
        function(np.zeros(3), np.ones(4))
    except ValueError:
        return True
    return False


def compiled():
    return is_refused(njit(kernel))


def reference():
    return is_refused(kernel)
