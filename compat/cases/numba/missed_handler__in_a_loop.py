"""A `try` block in a loop fails in several rounds, and skips one."""

from numba import njit


@njit
def one(fails):
    if fails:
        raise ValueError("failed")
    return 1


def steps(fails):
    total = 0
    for k in range(4):
        try:
            if k == 1:
                continue
            if k == 2:
                raise KeyError
            total += one(fails)
        except Exception:
            total += 10
    return total


def outcome(function):
    try:
        return function(True)
    except ValueError:
        return -1


def compiled():
    return outcome(njit(steps))


def reference():
    return outcome(steps)
