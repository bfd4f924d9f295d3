"""Sum each row of a C-ordered matrix."""

import dpnp
import numba as nb
import numba_dpex as dx
import numpy as np


def work(a, out):
    for i in nb.prange(a.shape[0]):
        for j in range(a.shape[1]):
            out[i] += a[i, j]


def inputs():
    return [np.arange(12.0).reshape(3, 4), np.zeros(3)]


def compiled():
    device = [dpnp.asarray(x, order="K") for x in inputs()]
    dx.dpjit(work)(*device)
    return dpnp.asnumpy(device[-1])


def reference():
    host = inputs()
    work(*host)
    return host[-1]
