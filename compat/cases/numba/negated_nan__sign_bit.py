"""Reads the sign of a negated NaN."""

import numpy as np
from numba import njit


def kernel():
    return np.signbit(-np.nan)


def compiled():
    return njit(kernel)()


def reference():
    return kernel()
