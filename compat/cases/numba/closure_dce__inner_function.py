"""An inner function that writes to an outer array and holds a comprehension."""

import numpy as np
from numba import njit


def kernel(k):
    a = np.zeros(2)

    def put(i):
        a[i] = 6.0
        unused = [q for q in (1, 2)]  # noqa: C416, F841 (the trigger)

    put(k)
    return a


def inputs():
    return (1,)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
