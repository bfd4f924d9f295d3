"""An inner function advances the variable that a while loop tests."""

from numba import njit


def kernel(n):
    k = 0

    def tick():
        nonlocal k
        k += 1
        return k

    seen = []
    while k < n and len(seen) < 10:
        seen.append(tick())
    return seen


def compiled():
    return njit(kernel)(3)


def reference():
    return kernel(3)
