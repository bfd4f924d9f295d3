"""Write a matrix into one plane of a Fortran-ordered cube."""

import dpnp
import numba_dpex as dx
import numpy as np


def work(a, b):
    b[:, :, 0] = a


def inputs():
    return [np.arange(6.0).reshape(2, 3), np.zeros((2, 3, 4), order="F")]


def compiled():
    device = [dpnp.asarray(x, order="K") for x in inputs()]
    dx.dpjit(work)(*device)
    return dpnp.asnumpy(device[-1])


def reference():
    host = inputs()
    work(*host)
    return host[-1]
