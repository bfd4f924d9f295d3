"""A running total lives in the default of a parameter."""

import numpy as np
from numba import njit


def totals(decorate):
    store = np.zeros(1)

    @decorate
    def add(x, total=store):
        total[0] += x
        return total[0]

    return add(2.0), add(3.0)


def compiled():
    return totals(njit)


def reference():
    return totals(lambda function: function)
