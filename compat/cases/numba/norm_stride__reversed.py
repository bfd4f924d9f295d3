"""Takes the length of a vector that runs backwards."""

import numpy as np
from numba import njit


def kernel(v):
    return np.linalg.norm(v[1::-1])


def compiled():
    return njit(kernel)(np.array([3.0, 4.0, 0.0, 0.0]))


def reference():
    return kernel(np.array([3.0, 4.0, 0.0, 0.0]))
