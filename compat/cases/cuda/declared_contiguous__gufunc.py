"""Row sums of a Fortran-ordered matrix, by a gufunc that declares its rows contiguous."""

import numpy as np
from numba import guvectorize

A = np.asfortranarray(np.arange(12.0).reshape(3, 4))


def total(row, out):
    out[0] = 0.0
    for x in row:
        out[0] += x


def compiled():
    return guvectorize(["void(f8[::1], f8[:])"], "(n)->()", target="cuda")(total)(A)


def reference():
    return A.sum(axis=-1)
