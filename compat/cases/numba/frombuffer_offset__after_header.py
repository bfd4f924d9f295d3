"""The words that follow a header of four bytes."""

import numpy as np
from numba import njit


def kernel(packet):
    return np.frombuffer(packet, np.int32, offset=4)


def compiled():
    return njit(kernel)(np.arange(32, dtype=np.uint8))


def reference():
    return kernel(np.arange(32, dtype=np.uint8))
