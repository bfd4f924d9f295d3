"""Sorts numbers by a key that many of them share."""

import numpy as np
from numba import njit


@njit
def parity(number):
    return number % 2


def kernel(count):
    return np.array(sorted(range(count), key=parity))


def compiled():
    return njit(kernel)(40)


def reference():
    return kernel(40)
