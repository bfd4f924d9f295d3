"""A check names what is wrong with a value."""

from numba import njit


def kernel(x):
    if x < 0:
        text = "too low"
        raise ValueError(text)
    if x > 9:
        text = "too high"
        raise ValueError(text)


def says_too_high(check):
    try:
        check(12)
    except ValueError as error:
        return str(error) == "too high"


def compiled():
    return says_too_high(njit(kernel))


def reference():
    return says_too_high(kernel)
