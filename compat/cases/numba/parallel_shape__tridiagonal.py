"""The matrix of a chain, from its two side diagonals, and a wide identity."""

import numpy as np
from numba import njit


def kernel(v):
    return np.diag(v, 1) + np.diag(v, -1), np.eye(2, 3).T + 1


def compiled():
    return njit(parallel=True)(kernel)(np.arange(1.0, 4.0))


def reference():
    return kernel(np.arange(1.0, 4.0))
