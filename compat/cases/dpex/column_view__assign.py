"""Copy one column of a matrix over another."""

import dpnp
import numba_dpex as dx
import numpy as np


def work(a):
    a[:, 0] = a[:, 1]


def inputs():
    return [np.arange(12.0).reshape(3, 4)]


def compiled():
    device = [dpnp.asarray(x, order="K") for x in inputs()]
    dx.dpjit(work)(*device)
    return dpnp.asnumpy(device[-1])


def reference():
    host = inputs()
    work(*host)
    return host[-1]
