"""Whether there are weights decides a branch, and then fills a mask."""

import numpy as np
from numba import njit


def kernel(weights):
    has_weights = weights is not None
    first = weights[0] if has_weights else 1.0
    return first, ~np.full(2, has_weights)


def compiled():
    return njit(kernel)(None)


def reference():
    return kernel(None)
