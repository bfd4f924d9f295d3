"""Shifts an array that is too long for the GPU to read all at once."""

import numpy as np
from numba import cuda

A = np.arange(4_000_000.0)


def compiled():
    device = cuda.to_device(A)
    device[1:] = device[:-1]
    return np.count_nonzero(device.copy_to_host()[1:] != A[:-1])


def reference():
    return 0
