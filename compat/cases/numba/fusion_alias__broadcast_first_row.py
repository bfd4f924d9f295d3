"""Subtracts the first row from every row and stores the result in place."""

import numpy as np
from numba import njit


def kernel(m):
    m[:, :] = m - m[0]
    return m


def inputs():
    return (np.arange(1.0, 13.0).reshape(4, 3),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
