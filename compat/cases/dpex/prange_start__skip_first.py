"""Fill all but the first element."""

import dpnp
import numba as nb
import numba_dpex as dx
import numpy as np


def work(a):
    for i in nb.prange(1, a.shape[0]):
        a[i] = 7.0


def inputs():
    return [np.zeros(6)]


def compiled():
    device = [dpnp.asarray(x, order="K") for x in inputs()]
    dx.dpjit(work)(*device)
    return dpnp.asnumpy(device[-1])


def reference():
    host = inputs()
    work(*host)
    return host[-1]
