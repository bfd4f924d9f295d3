"""A dictionary is printed, and then its keys are added up."""

import contextlib
import io

from numba import njit
from numba.typed import Dict


def kernel():
    ages = Dict()
    ages[40] = 2
    print(ages)
    total = 0
    for key in ages:
        total += key
    return total


def quietly(function):
    with contextlib.redirect_stdout(io.StringIO()):
        return function()


def compiled():
    return quietly(njit(kernel))


def reference():
    return 40
