"""A check fails after a comprehension that has an `if`."""

import numpy as np
from numba import njit


@njit
def checked(count):
    if count < 5:
        raise ValueError("too few")
    return count


def kernel(values):
    return checked(len([x for x in values if x > 0]))


def raises(function, *arguments):
    try:
        function(*arguments)
    except ValueError:
        return True
    return False


def compiled():
    return raises(njit(kernel), np.arange(3.0))


def reference():
    return raises(kernel, np.arange(3.0))
