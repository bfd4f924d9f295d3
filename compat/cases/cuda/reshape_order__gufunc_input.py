"""Row sums of a Fortran-ordered array with two loop axes."""

import numpy as np
from numba import guvectorize

A = np.asfortranarray(np.arange(24.0).reshape(2, 3, 4))


def total(row, out):
    out[0] = 0.0
    for x in row:
        out[0] += x


def compiled():
    return guvectorize(["void(f8[:], f8[:])"], "(n)->()", target="cuda")(total)(A)


def reference():
    return A.sum(axis=-1)
