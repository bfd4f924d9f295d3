"""The largest residual of a solver that has blown up."""

import numpy as np
from numba import njit


def kernel(residual):
    return np.linalg.norm(residual, np.inf)


def compiled():
    return njit(kernel)(np.array([1e-9, np.nan, 1e-12]))


def reference():
    return kernel(np.array([1e-9, np.nan, 1e-12]))
