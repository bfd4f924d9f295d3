"""The histogram of a signal that never changes."""

import numpy as np
from numba import njit


def kernel(signal):
    return np.histogram(signal, 3)


def compiled():
    return njit(kernel)(np.full(5, 2.0))


def reference():
    return kernel(np.full(5, 2.0))
