"""Measures a text with a line break, as it would be quoted."""

from numba import njit


def kernel(text):
    return len(repr(text))


def compiled():
    return njit(kernel)("two\nlines")


def reference():
    return kernel("two\nlines")
