"""Whether there are weights decides a branch, and then fills a mask."""

import numpy as np
from numba import njit


def kernel(values, weights):
    has_weights = weights is not None
    first = weights[0] if has_weights else 1.0
    return first, values[~np.full(3, has_weights)]


def compiled():
    return njit(kernel)(np.arange(3.0), None)


def reference():
    return kernel(np.arange(3.0), None)
