"""Copies every second element into the same places of a host array."""

import numpy as np
from numba import cuda

A = np.arange(1.0, 8.0)


def compiled():
    host = np.zeros(7)
    cuda.to_device(A)[::2].copy_to_host(host[::2])
    return host


def reference():
    host = np.zeros(7)
    host[::2] = A[::2]
    return host
