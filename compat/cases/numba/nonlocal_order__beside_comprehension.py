"""An inner function assigns an outer variable and holds a comprehension."""

from numba import njit


def kernel(x):
    def count():
        nonlocal x
        x = [q * 2 for q in (1, 2, 3)][1]

    count()
    return x


def inputs():
    return (7,)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
