"""Moves the one item of a set along, and looks for another."""

from numba import njit

CPU_SECONDS = 8


def kernel(steps):
    front, found = {0}, 0
    for i in range(1, steps):
        front.add(i)
        front.remove(i - 1)
        found += -5 in front
    return found


def compiled():
    return njit(kernel)(100)


def reference():
    return kernel(100)
