"""Column means with np.average."""

import numpy as np
from numba import njit


def kernel(a):
    return np.average(a, axis=0)


def inputs():
    return (np.arange(6.0).reshape(2, 3),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
