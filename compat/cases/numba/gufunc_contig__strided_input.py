"""Running total of every second element with a gufunc declared contiguous."""

import numpy as np
from numba import guvectorize


def running(x, out):
    t = 0.0
    for i in range(len(x)):
        t += x[i]
        out[i] = t


def compiled():
    return guvectorize(["void(float64[::1], float64[::1])"], "(n)->(n)")(running)(np.arange(10.0)[::2])


def reference():
    return np.cumsum(np.arange(10.0)[::2])
