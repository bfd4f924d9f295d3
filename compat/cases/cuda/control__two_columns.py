"""Assigns one column to another, which shares no element with it."""

import numpy as np
from numba import cuda

A = np.arange(12.0).reshape(4, 3)


def compiled():
    device = cuda.to_device(A)
    device[:, 0] = device[:, 2]
    return device.copy_to_host()


def reference():
    return A[:, [2, 1, 2]]
