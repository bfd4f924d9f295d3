"""A layer asks which activation it was given."""

from numba import njit


def run(jit):
    relu = jit(lambda x: max(x, 0.0))
    gain = jit(lambda activation: 2.0 if activation is relu else 1.0)
    return gain(relu)


def compiled():
    return run(njit)


def reference():
    return run(lambda function: function)
