"""Selects with an integer and a mask that a new axis keeps apart, so that the mask's axis comes first."""

import numpy as np
from numba import njit


def kernel(table, mask):
    return table[:, 1, None, mask]


def run(function):
    return function(np.arange(12).reshape(2, 2, 3), np.array([True, False, True])).tolist()


def compiled():
    return run(njit(kernel))


def reference():
    return run(kernel)
