"""Smooth a vector in place; the expression and the assignment are fused."""

import dpnp
import numba_dpex as dx
import numpy as np


def work(a):
    a[1:-1] = a[:-2] + a[2:]


def inputs():
    return [np.arange(40.0) ** 2]


def compiled():
    device = [dpnp.asarray(x, order="K") for x in inputs()]
    dx.dpjit(work)(*device)
    return dpnp.asnumpy(device[-1])


def reference():
    host = inputs()
    work(*host)
    return host[-1]
