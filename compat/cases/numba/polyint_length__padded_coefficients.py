"""Integrates a polynomial whose coefficients are padded with zeros."""

import numpy as np
from numba import njit
from numpy.polynomial.polynomial import polyint


def kernel(coefficients):
    return len(polyint(coefficients))


def compiled():
    return njit(kernel)(np.array([2.0, 1.0, 0.0]))


def reference():
    return kernel(np.array([2.0, 1.0, 0.0]))
