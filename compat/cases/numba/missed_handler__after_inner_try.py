"""The second step of a `try` block fails, after an inner `try` statement has ended."""

from numba import njit


@njit
def one(fails):
    if fails:
        raise ValueError("failed")
    return 1


def steps(first, second):
    try:
        try:
            total = one(first)
        except Exception:
            total = 10
        total += one(second)
    except Exception:
        total = 100
    return total


def outcome(function):
    try:
        return function(False, True)
    except ValueError:
        return -1


def compiled():
    return outcome(njit(steps))


def reference():
    return outcome(steps)
