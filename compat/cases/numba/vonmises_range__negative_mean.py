"""The sign of an angle that lies close to -1."""

import numpy as np
from numba import njit


def kernel(mu):
    return np.sign(np.random.vonmises(mu, 1000.0))


def compiled():
    return njit(kernel)(-1.0)


def reference():
    return kernel(-1.0)
