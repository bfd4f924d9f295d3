"""Leaves out a keyword-only argument, from the interpreter and from compiled code."""

from numba import njit


def line(x, slope=2, *, offset=100):
    return slope * x + offset


def compiled():
    function = njit(line)
    return function(1, 5), njit(lambda x: function(x, 5))(1)


def reference():
    return line(1, 5), line(1, 5)
