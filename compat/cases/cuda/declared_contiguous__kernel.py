"""Copies a column with a kernel that declares its vectors contiguous."""

import numpy as np
from numba import cuda

A = np.arange(12.0).reshape(3, 4)


def kernel(a, out):
    i = cuda.grid(1)
    out[i] = a[i]


def compiled():
    out = cuda.device_array(3)
    cuda.jit("void(f8[::1], f8[::1])")(kernel)[1, 3](cuda.to_device(A)[:, 1], out)
    return out.copy_to_host()


def reference():
    return A[:, 1]
