"""A kernel in which each work-item accumulates into a private array of 4 bytes."""

import dpnp
import numba_dpex as dpex
import numpy as np
from numba_dpex import kernel_api

ITEMS, STEPS = 32, 5
data = (np.arange(ITEMS * STEPS).reshape(ITEMS, STEPS) * 7 % 11 + 1).astype(np.int16)


@dpex.kernel
def accumulate(item, values, out):
    row = item.get_global_id(0)
    sums = kernel_api.PrivateArray(2, np.int16)
    sums[0] = 0
    sums[1] = 0
    for step in range(values.shape[1]):
        sums[values[row, step] & 1] += values[row, step]
    out[row, 0] = sums[0]
    out[row, 1] = sums[1]


def compiled():
    out = dpnp.asarray(np.zeros((ITEMS, 2), np.int16))
    dpex.call_kernel(accumulate, kernel_api.NdRange((ITEMS,), (ITEMS,)), dpnp.asarray(data), out)
    return dpnp.asnumpy(out)


def reference():
    return np.stack([(data * (data % 2 == lane)).sum(1) for lane in (0, 1)], 1).astype(np.int16)
