"""A linspace of a single point."""

import numpy as np
from numba import njit


def kernel(n):
    return np.linspace(2.0, 5.0, n)


def inputs():
    return (1,)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
