"""First differences, leaving element 0 alone."""

import dpnp
import numba as nb
import numba_dpex as dx
import numpy as np


def work(a, out):
    for i in nb.prange(1, a.shape[0]):
        out[i] = a[i] - a[i - 1]


def inputs():
    return [np.arange(6.0) ** 2, np.zeros(6)]


def compiled():
    device = [dpnp.asarray(x, order="K") for x in inputs()]
    dx.dpjit(work)(*device)
    return dpnp.asnumpy(device[-1])


def reference():
    host = inputs()
    work(*host)
    return host[-1]
