"""Returns a masked global constant after testing it."""

from numba import njit

FLAGS = 14


def kernel(z):
    bits = FLAGS & 6
    if bits:
        return bits + z
    return -1


def inputs():
    return (0,)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
