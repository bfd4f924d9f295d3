"""Counts the nonzero bytes of an integer by shifting."""

from numba import njit


def kernel(x):
    c = 0
    for s in range(0, 80, 8):
        if (x >> s) & 255:
            c += 1
    return c


def inputs():
    return (258,)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
