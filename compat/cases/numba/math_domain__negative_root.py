"""Falls back on zero where there is no root."""

import math

from numba import njit


def kernel(x):
    return math.sqrt(x)


def root_or_zero(root):
    try:
        return root(-4.0)
    except ValueError:
        return 0.0


def compiled():
    return root_or_zero(njit(kernel))


def reference():
    return root_or_zero(kernel)
