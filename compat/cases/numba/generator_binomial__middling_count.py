"""Six draws of 320 trials each."""

import numpy as np
from numba import njit


def kernel(rng):
    return rng.binomial(320, 0.125, 6)


def compiled():
    return njit(kernel)(np.random.default_rng(4))


def reference():
    return kernel(np.random.default_rng(4))
