"""Adds a counter to the result of an inner function that increments it."""

import numpy as np
from numba import cuda


def kernel(out):
    k = out[0]

    def tick():
        nonlocal k
        k += 10
        return 1

    out[0] = k + tick()


def inputs():
    return (np.array([2]),)


def compiled():
    arrays = [cuda.to_device(array) for array in inputs()]
    cuda.jit(kernel)[1, 1](*arrays)
    return arrays[-1].copy_to_host()


def reference():
    arrays = inputs()
    kernel(*arrays)
    return arrays[-1]
