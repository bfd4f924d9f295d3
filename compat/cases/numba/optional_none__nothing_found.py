"""Asks whether a search has found nothing."""

from numba import njit


def kernel(x):
    best = x if x > 0 else None
    return best == None  # noqa: E711


def compiled():
    return njit(kernel)(-1)


def reference():
    return kernel(-1)
