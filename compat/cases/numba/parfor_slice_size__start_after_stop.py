"""Length of a slice whose start lies after its stop."""

import numpy as np
from numba import njit


def kernel(a, lo, hi):
    return len(a[lo:hi]) + a.sum()


def inputs():
    return (np.zeros(6), 4, 2)


def compiled():
    return njit(parallel=True)(kernel)(*inputs())


def reference():
    return kernel(*inputs())
