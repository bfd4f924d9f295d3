"""Slides a window over rows, by dropping the oldest and adding a new one."""

import numpy as np
from numba import njit


def kernel(n):
    window = [np.full(n, 1.0), np.full(n, 2.0)]
    window.pop(0)
    window.append(np.full(n, 3.0))
    later = [np.full(n, 4.0) for _ in range(9)]
    return window[0][0], later[8][0]


def compiled():
    return njit(kernel)(4)


def reference():
    return kernel(4)
