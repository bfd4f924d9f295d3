"""A gufunc adds one to each row, and stores it in the same row from the other end."""

import numpy as np
from numba import cuda, guvectorize

A = np.arange(12.0).reshape(3, 4)


def add_one(row, out):
    for i in range(len(row)):
        out[i] = row[i] + 1


def compiled():
    device = cuda.to_device(A)
    guvectorize(["void(f8[:], f8[:])"], "(n)->(n)", target="cuda")(add_one)(device, out=device[:, ::-1])
    return device.copy_to_host()


def reference():
    return A[:, ::-1] + 1
