"""Takes differences with a ufunc whose output is one of its inputs."""

import numpy as np
from numba import njit


def kernel(a):
    np.subtract(a[1:], a[:-1], a[1:])
    return a


def inputs():
    return (np.array([1.0, 4.0, 9.0, 16.0]),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
