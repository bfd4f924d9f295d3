"""Running total with a parallel ufunc."""

import numpy as np
from numba import vectorize


def add(a, b):
    return a + b


def compiled():
    return vectorize(["float64(float64, float64)"], target="parallel")(add).accumulate(np.arange(1.0, 9.0))


def reference():
    return np.add.accumulate(np.arange(1.0, 9.0))
