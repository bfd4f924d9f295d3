"""The tags of some records, sorted again after a shuffle."""

import numpy as np
from numba import njit

POINT = np.dtype([("tag", np.int32), ("weight", np.float64)])


def kernel(rows):
    np.random.seed(3)
    np.random.shuffle(rows)
    return np.sort(rows["tag"].copy())


def compiled():
    return njit(kernel)(np.array([(i, i / 2) for i in range(8)], POINT))


def reference():
    return kernel(np.array([(i, i / 2) for i in range(8)], POINT))
