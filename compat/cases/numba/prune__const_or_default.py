"""Uses a constant difference, or a fallback when it is zero."""

from numba import njit

HI = 9
LO = 4


def kernel(z):
    return z * ((HI - LO) or 100)


def inputs():
    return (2,)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
