"""Makes two scratch records, each from an array of one."""

import numpy as np
from numba import njit

POINT = np.dtype([("x", "i8"), ("y", "i8")])


def kernel():
    start = np.zeros(1, POINT)[0]
    start["x"] = 1
    end = np.zeros(1, POINT)[0]
    end["x"] = 5
    return end["x"] - start["x"]


def compiled():
    return njit(kernel)()


def reference():
    return kernel()
