"""An element of a reversed view."""

import numpy as np
from numba import cuda

A = np.arange(10.0)


def compiled():
    return cuda.to_device(A)[5::-1][2]


def reference():
    return A[5::-1][2]
