"""A row keeps its values if the new ones do not fit."""

import numpy as np
from numba import njit


def kernel(row, values):
    try:  # noqa: SIM105
        row[:] = values
    except Exception:
        pass
    return row


def compiled():
    return njit(kernel)(np.zeros(5), np.ones(2))


def reference():
    return kernel(np.zeros(5), np.ones(2))
