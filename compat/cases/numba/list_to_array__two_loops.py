"""Builds an array from a list filled by two loops."""

import numpy as np
from numba import njit


def kernel(a):
    acc = []
    for i in range(2):
        acc.append(a[i])
    for j in range(2):
        acc.append(-a[j])
    return np.array(acc)


def inputs():
    return (np.arange(1.0, 4.0),)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
