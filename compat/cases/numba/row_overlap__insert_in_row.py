"""Makes room in one row of a table by moving its tail to the right."""

import numpy as np
from numba import njit


def kernel(table, row, at):
    table[row, at + 1 :] = table[row, at:-1]
    return table


def inputs():
    return np.arange(18).reshape(3, 6), 1, 2


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
