"""A kernel copies all but the last column of a matrix whose rows are wider than a vector."""

import dpnp
import numba_dpex as dx
import numpy as np

host = np.arange(12.0 * 33).reshape(12, 33)


def copy(item, a, out):
    i, j = item.get_id(0), item.get_id(1)
    out[i, j] = a[i, j]


def compiled():
    out = dpnp.zeros((12, 32))
    dx.call_kernel(dx.kernel(copy), dx.Range(12, 32), dpnp.asarray(host)[:, :-1], out)
    return dpnp.asnumpy(out)


def reference():
    return host[:, :-1]
