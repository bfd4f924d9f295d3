"""Deletes the keys of a dict in a loop over it."""

from numba import njit
from numba.typed import Dict


def kernel(table):
    for key in table:
        del table[key]
    return len(table)


def outcome(function, table):
    """An error will do, and so will a loop that deletes every key."""
    table[1] = table[2] = 0
    try:
        return function(table)
    except RuntimeError:
        return 0


def compiled():
    return outcome(njit(kernel), Dict())


def reference():
    return outcome(kernel, {})
