"""The mean of a bright image of four million pixels, to the nearest level."""

import numpy as np
from numba import njit


def kernel(image):
    return round(image.mean())


def compiled():
    return njit(kernel)(np.full((2000, 2000), 201, np.float32))


def reference():
    return kernel(np.full((2000, 2000), 201, np.float32))
