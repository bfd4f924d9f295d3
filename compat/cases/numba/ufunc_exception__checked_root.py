"""Calls a ufunc that refuses negative numbers from compiled code."""

import numpy as np
from numba import njit, vectorize


@vectorize
def root(x):
    if x < 0:
        raise ValueError("negative")
    return x**0.5


def kernel(values):
    return root(values)


def is_refused(function):
    try:
        function(np.array([4.0, -1.0]))
    except ValueError:
        return True
    return False


def compiled():
    return is_refused(njit(kernel))


def reference():
    return is_refused(kernel)
