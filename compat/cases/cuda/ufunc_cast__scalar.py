"""Adds a fraction to integers, with a ufunc that has signatures for both."""

import numpy as np
from numba import vectorize

A = np.arange(4, dtype="i4")


def add(a, b):
    return a + b


def compiled():
    return vectorize(["i4(i4, i4)", "f8(f8, f8)"], target="cuda")(add)(A, 0.5)


def reference():
    return A + 0.5
