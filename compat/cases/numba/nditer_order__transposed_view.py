"""The items of a transposed view, in the order of `np.nditer`."""

import numpy as np
from numba import njit


def kernel(m):
    seen = np.empty(m.size)
    for at, each in enumerate(np.nditer(m)):
        seen[at] = each.item()
    return seen


def compiled():
    return njit(kernel)(np.arange(12.0).reshape(2, 6)[:, ::2].T)


def reference():
    return kernel(np.arange(12.0).reshape(2, 6)[:, ::2].T)
