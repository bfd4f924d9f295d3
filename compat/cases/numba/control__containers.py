"""Takes a row out of a list, and collects numbers in a set."""

import numpy as np
from numba import njit


def kernel(n):
    rows, seen = [np.zeros(n), np.ones(n)], {n}
    first = rows.pop(0)
    seen.add(1)
    return first, rows[0], len(seen)


def compiled():
    return njit(kernel)(3)


def reference():
    return kernel(3)
