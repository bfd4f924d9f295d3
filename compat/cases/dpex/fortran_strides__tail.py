"""Drop the first row of a Fortran-ordered array."""

import dpnp
import numba_dpex as dx
import numpy as np


def work(a):
    return a[1:]


def inputs():
    return [np.asfortranarray(np.arange(12.0).reshape(3, 4))]


def compiled():
    return dpnp.asnumpy(dx.dpjit(work)(*[dpnp.asarray(x, order="K") for x in inputs()]))


def reference():
    return work(*inputs())
