"""One function has a local declared as an integer, and another has a fraction of the same name."""

from numba import int64, njit


def whole(x):
    halved_amount = x / 2
    return x - halved_amount


def kernel(x):
    halved_amount = x / 2
    return x + halved_amount


def compiled():
    # kshim installs its rules at the first compilation.
    njit(whole)(1)
    other = njit(whole)
    other.locals["halved_amount"] = int64
    try:
        return njit(kernel)(1)
    finally:
        other.locals.clear()


def reference():
    return kernel(1)
