"""A sum that starts at 100."""

import dpnp
import numba as nb
import numba_dpex as dx
import numpy as np


def work(a):
    total = 100.0
    for i in nb.prange(a.shape[0]):
        total += a[i]
    return total


def compiled():
    return dx.dpjit(work)(dpnp.arange(20.0))


def reference():
    return work(np.arange(20.0))
