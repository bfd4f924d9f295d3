"""Reads stepped and reversed views inside a kernel."""

import numpy as np
from numba import cuda


def kernel(a, out):
    view = a[::-1, ::2]
    for i in range(view.shape[0]):
        out[i] = view[i, 0] * 3 + view[i, -1]


def inputs():
    return np.asfortranarray(np.arange(20.0).reshape(4, 5)), np.zeros(4)


def compiled():
    arrays = [cuda.to_device(array) for array in inputs()]
    cuda.jit(kernel)[1, 1](*arrays)
    return arrays[-1].copy_to_host()


def reference():
    arrays = inputs()
    kernel(*arrays)
    return arrays[-1]
