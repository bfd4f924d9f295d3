"""How many bytes an array has."""

import numpy as np
from numba import njit


def kernel(a):
    return len(a.tobytes())


def compiled():
    return njit(kernel)(np.arange(3))


def reference():
    return kernel(np.arange(3))
