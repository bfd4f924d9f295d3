"""A helper refuses the last item of a parallel loop."""

import numpy as np
from numba import njit, prange


@njit
def root(x):
    if x < 0:
        raise ValueError("negative")
    return x**0.5


def kernel(values):
    out = np.zeros(values.size)
    for i in prange(values.size):
        out[i] = root(values[i])
    return out[0]


def raises(function, *arguments):
    try:
        function(*arguments)
    except (ValueError, SystemError) as error:
        # Where the calling thread had the failing share, Python finds the stray exception.
        return isinstance(error, ValueError)
    return False


def compiled():
    return raises(njit(parallel=True)(kernel), np.arange(6.0, -2.0, -1.0))


def reference():
    return raises(kernel, np.arange(6.0, -2.0, -1.0))
