"""Gives a gufunc one array of integers and one of fractions."""

import numpy as np
from numba import guvectorize

A = np.arange(4, dtype="i4")
B = np.arange(4) / 4


def add(a, b, out):
    for i in range(len(out)):
        out[i] = a[i] + b[i]


def compiled():
    signatures = ["void(i4[:], i4[:], i4[:])", "void(f8[:], f8[:], f8[:])"]
    return guvectorize(signatures, "(n),(n)->(n)", target="cuda")(add)(A, B)


def reference():
    return A + B
