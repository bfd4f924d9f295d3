"""Joins one word with a wide separator, and hashes it as a dict would."""

from numba import njit


def kernel(word):
    return hash("→".join([word])) == hash(word)


def compiled():
    return njit(kernel)("start")


def reference():
    return kernel("start")
