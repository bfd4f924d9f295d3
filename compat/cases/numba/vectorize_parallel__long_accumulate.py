"""Running totals with a parallel ufunc, long enough for the threads to meet."""

import numpy as np
from numba import vectorize


def add(a, b):
    return a + b


def totals(ufunc):
    return [ufunc.accumulate(np.ones(2_000_000))[-1] for _ in range(5)]


def compiled():
    return totals(vectorize(["float64(float64, float64)"], target="parallel")(add))


def reference():
    return totals(np.add)
