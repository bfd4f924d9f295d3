"""Whether a key is in a table, by trying it."""

import numpy as np
from numba import njit


def kernel(key):
    table = {1: 2}
    try:
        table[key]
    except Exception:
        return np.zeros(2)
    return np.ones(2)


def compiled():
    return njit(parallel=True)(kernel)(3)


def reference():
    return kernel(3)
