"""Adds a counter to the result of an inner function that increments it."""

from numba import njit


def kernel(x):
    k = x

    def tick():
        nonlocal k
        k += 10
        return 1

    return k + tick()


def inputs():
    return (2,)


def compiled():
    return njit(kernel)(*inputs())


def reference():
    return kernel(*inputs())
