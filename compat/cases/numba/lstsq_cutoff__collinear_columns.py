"""The rank of a fit whose second column differs from the first only by noise."""

import numpy as np
from numba import njit


def kernel(a, b):
    return np.linalg.lstsq(a, b)[2]


def operands():
    a = np.ones((400, 2))
    a[::2, 1] += 4e-14
    return a, np.arange(400.0)


def compiled():
    return njit(kernel)(*operands())


def reference():
    return kernel(*operands())
