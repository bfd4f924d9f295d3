"""Adds a vector to a matrix of one row, and takes the first row of the result."""

import numpy as np
from numba import guvectorize

A = np.arange(4.0)
B = np.ones((1, 4))


def add(a, b, out):
    for i in range(len(out)):
        out[i] = a[i] + b[i]


def compiled():
    return guvectorize(["void(f8[:], f8[:], f8[:])"], "(n),(n)->(n)", target="cuda")(add)(A, B)[0]


def reference():
    return (A + B)[0]
