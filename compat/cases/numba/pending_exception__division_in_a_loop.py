"""A `try` block in a loop divides by zero in one round, and not in those after it."""

from numba import njit


def inverses(count):
    found = [0.0] * count
    for at in range(count):
        try:
            found[at] = 6 / (at - 1)
        except Exception:
            found[at] = 99.0
    return found


def compiled():
    return njit(inverses)(4)


def reference():
    return inverses(4)
