"""Sets the large elements to zero."""

import dpnp
import numba_dpex as dx
import numpy as np


def work(a):
    a[a > 5] = 0


def compiled():
    device = dpnp.arange(10.0)
    dx.dpjit(work)(device)
    return dpnp.asnumpy(device)


def reference():
    host = np.arange(10.0)
    work(host)
    return host
