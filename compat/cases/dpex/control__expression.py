"""Return an expression of two C-ordered matrices."""

import dpnp
import numba_dpex as dx
import numpy as np

host = np.arange(12.0).reshape(3, 4), np.arange(12.0, 24.0).reshape(3, 4)


def work(a, b):
    return a * b + 1


def compiled():
    return dpnp.asnumpy(dx.dpjit(work)(*map(dpnp.asarray, host)))


def reference():
    return work(*host)
