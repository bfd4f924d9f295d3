"""Adds a row to a matrix."""

import numpy as np
from numba import vectorize

A, B = np.arange(9.0).reshape(3, 3), np.array([10.0, 20.0, 30.0])


def add(a, b):
    return a + b


def compiled():
    return vectorize(["f8(f8, f8)"], target="cuda")(add)(A, B)


def reference():
    return A + B
