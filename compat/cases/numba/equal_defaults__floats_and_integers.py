"""Two functions have equal defaults, one of integers and one of floats."""

from numba import njit


def first(sides=(2**40, 2**41)):
    return sides[0]


def area(sides=(2.0**40, 2.0**41)):
    return sides[0] * sides[1]


def both(decorate):
    other = decorate(first)
    return other(), decorate(area)()


def compiled():
    return both(njit)


def reference():
    return both(lambda function: function)
