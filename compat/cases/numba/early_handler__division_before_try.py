"""A mean of no items, in front of a `try` that has nothing to do with it."""

from numba import njit


def kernel(total, count):
    def doubled(value):
        return 2 * value

    mean = doubled(total) / count
    try:
        return (1.0, 2.0)[int(mean)]
    except Exception:
        return -1.0


def outcome(function):
    try:
        return function(6, 0)
    except ZeroDivisionError:
        return 0.0


def compiled():
    return outcome(njit(kernel))


def reference():
    return outcome(kernel)
