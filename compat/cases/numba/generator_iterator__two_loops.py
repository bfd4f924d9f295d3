"""A generator takes a header from an iterator, and then the rest."""

import numpy as np
from numba import njit


def kernel(values):
    items = iter(values)
    for x in items:
        yield -x
        if x == 3:
            break
    for x in items:
        yield x * 10


def compiled():
    return list(njit(kernel)(np.arange(1, 7)))


def reference():
    return list(kernel(np.arange(1, 7)))
