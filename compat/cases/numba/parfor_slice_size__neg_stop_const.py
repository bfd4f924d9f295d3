"""Size of a slice between two negative bounds in the wrong order."""

import numpy as np
from numba import njit


def kernel(a):
    return len(a[-1:-3]) + a.sum()


def inputs():
    return (np.zeros(5),)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
