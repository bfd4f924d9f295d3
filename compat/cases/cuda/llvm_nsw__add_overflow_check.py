"""Tests for overflow by comparing a sum with its operand."""

import numpy as np
from numba import cuda

A = np.array([np.iinfo(np.int64).max, 5])


def kernel(a, out):
    i = cuda.grid(1)
    out[i] = a[i] + 1 < a[i]


def compiled():
    out = cuda.device_array(2, np.bool_)
    cuda.jit(kernel)[1, 2](cuda.to_device(A), out)
    return out.copy_to_host()


def reference():
    return A + 1 < A
