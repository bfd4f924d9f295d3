"""The length of a word that comes from a function which is passed as a value."""

from numba import njit, types


def word():
    return "maple"


def kernel(source):
    return len(source())


def compiled():
    return njit((types.FunctionType(types.unicode_type()),))(kernel)(njit(word))


def reference():
    return kernel(word)
