"""The second byte of some samples."""

import numpy as np
from numba import njit


def kernel(samples):
    return samples.tobytes()[1] + len(samples.tobytes())


def compiled():
    return njit(kernel)(np.array([770, 5], np.int16))


def reference():
    return kernel(np.array([770, 5], np.int16))
