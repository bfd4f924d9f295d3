"""How many names differ from a tag that looks like a number."""

from numba import njit


def kernel():
    tag = "42"
    return len(list(filter(lambda name: name != tag, ["42", "7"])))


def compiled():
    return njit(kernel)()


def reference():
    return kernel()
