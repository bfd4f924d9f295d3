"""Square a vector in a loop that starts at zero."""

import dpnp
import numba as nb
import numba_dpex as dx
import numpy as np


def work(a, out):
    for i in nb.prange(a.shape[0]):
        out[i] = a[i] * a[i]


def inputs():
    return [np.arange(40.0), np.zeros(40)]


def compiled():
    device = [dpnp.asarray(x, order="K") for x in inputs()]
    dx.dpjit(work)(*device)
    return dpnp.asnumpy(device[-1])


def reference():
    host = inputs()
    work(*host)
    return host[-1]
