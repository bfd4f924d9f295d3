"""One plane of a Fortran-ordered device array, and the array as a matrix."""

import numpy as np
from numba import cuda

A = np.asfortranarray(np.arange(24.0).reshape(2, 3, 4))


def compiled():
    device = cuda.to_device(A)
    return device[:, :, 1].copy_to_host(), device.reshape(6, 4).copy_to_host()


def reference():
    return A[:, :, 1], A.reshape(6, 4)
