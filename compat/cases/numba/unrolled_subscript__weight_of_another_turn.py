"""Each of three constants, times the one that an argument chooses."""

from numba import literal_unroll, njit


def kernel(k):
    weights = (1, 2, 3)
    total = 0
    for weight in literal_unroll(weights):
        total += weight * weights[k]
    return total


def compiled():
    return njit(kernel)(0)


def reference():
    return kernel(0)
