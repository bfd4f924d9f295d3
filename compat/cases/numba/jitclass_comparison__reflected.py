"""Asks for `<=` of a class that has only `>` and `>=`."""

from numba import float64, njit
from numba.experimental import jitclass


class Price:
    def __init__(self, value):
        self.value = value

    def __gt__(self, other):
        return self.value > other.value

    def __ge__(self, other):
        return self.value >= other.value


def kernel(a, b):
    return a.value > 0 and a <= b


def compiled():
    price = jitclass([("value", float64)])(Price)(1.0)
    return njit(kernel)(price, price)


def reference():
    return kernel(Price(1.0), Price(1.0))
