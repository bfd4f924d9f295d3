"""A kernel reads a Fortran-ordered array through a row view."""

import dpnp
import numba_dpex as dx
import numpy as np


@dx.kernel
def second_column(item, a, out):
    i = item.get_id(0)
    row = a[i]
    out[i] = row[1]


def inputs():
    return [np.asfortranarray(np.arange(12.0).reshape(3, 4))]


def compiled():
    out = dpnp.zeros(3)
    dx.call_kernel(second_column, dx.Range(3), dpnp.asarray(inputs()[0], order="F"), out)
    return dpnp.asnumpy(out)


def reference():
    return inputs()[0][:, 1]
