"""A gufunc with two loop axes writes to a Fortran-ordered device array."""

import numpy as np
from numba import cuda, guvectorize

A = np.arange(24.0).reshape(2, 3, 4)


def total(row, out):
    out[0] = 0.0
    for x in row:
        out[0] += x


def compiled():
    out = cuda.to_device(np.zeros((2, 3), order="F"))
    guvectorize(["void(f8[:], f8[:])"], "(n)->()", target="cuda")(total)(A, out=out)
    return out.copy_to_host()


def reference():
    return A.sum(axis=-1)
