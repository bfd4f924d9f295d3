"""Combines an array with the state returned by a step that updates it."""

import numpy as np
from numba import njit


@njit
def step(a):
    a[0] = -5.0
    return 1.0


def kernel(a, b):
    return np.sqrt(a + b) * step(a)


def inputs():
    return (np.array([1.0, 4.0]), np.array([3.0, 5.0]))


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
