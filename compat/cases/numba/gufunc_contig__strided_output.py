"""Doubles a vector into a matrix column with a gufunc declared contiguous."""

import numpy as np
from numba import guvectorize


def twice(x, out):
    for i in range(len(x)):
        out[i] = 2.0 * x[i]


def fill_column(function):
    out = np.zeros((3, 2))
    function(np.arange(1.0, 4.0), out[:, 0])
    return out


def compiled():
    return fill_column(guvectorize(["void(float64[::1], float64[::1])"], "(n)->(n)")(twice))


def reference():
    return fill_column(twice)
