"""Calls a function that refuses negative numbers from a global tuple."""

from numba import njit


def root(x):
    if x < 0:
        raise ValueError("negative")
    return x**0.5


def twice(x):
    return 2 * x


STEPS = njit("float64(float64)")(root), njit("float64(float64)")(twice)


def kernel(at):
    return STEPS[at](-1.0)


def is_refused(function):
    try:
        function(0)
    except ValueError:
        return True
    return False


def compiled():
    return is_refused(njit(kernel))


def reference():
    return is_refused(kernel)
