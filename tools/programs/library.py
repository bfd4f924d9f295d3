"""Functions and classes that programs share, written as a user of Numba would write them.

This file is read as text and never imported. A program gets only the definitions that it names, and a
process compiles each of them once. A definition whose name starts with `_` belongs to the one above it.
"""

import ctypes
from collections import namedtuple

import numpy as np

from tools.programs.with_numba import (
    carray,
    cfunc,
    guvectorize,
    jitclass,
    njit,
    overload,
    pointer_to,
    register_jitable,
    stencil,
    types,
    vectorize,
)


@njit
def same(x):
    return x[:]


@njit
def mirrored(x, flip=True):
    return x[::-1] if flip else x[::1]


@njit
def both(x, y):
    return y, x


@njit
def choose(k, *arrays):
    return arrays[k]


@njit
def peek(x):
    return x[1]


@njit
def swap_ends(x):
    x[0], x[-1] = x[-1], x[0]
    return x[0]


@njit
def bump(x, by=3.0):
    x[0] += by
    return 2.0


@njit
def bump_last(*arrays):
    return bump(arrays[-1])


@register_jitable
def take(x, at):
    taken = x[at]
    x[at] = x[0]
    return taken


@njit
def put(x, at, value):
    x[at] = value


@njit
def checked(value):
    if value > 2:
        raise ValueError("too large")
    return value


def last(x):
    return x.flat[-1]


@overload(last, inline="always")
def _last(x):
    return lambda x: x.flat[-1]


def centre(x):
    return np.average(x, axis=0)


@overload(centre, inline="always")
def _centre(x):
    return lambda x: np.average(x, axis=0)


def backwards(x):
    return x[::-1]


@overload(backwards)
def _backwards(x):
    return lambda x: x[::-1]


Gamma = namedtuple("Gamma", "shape rate")
Sample = namedtuple("Sample", "size ndim")
Span = namedtuple("Span", "left right")

PARTICLE = np.dtype([("mass", "f8"), ("v", "f8", (3,))])


@jitclass([("buffer", types.float64[:]), ("top", types.int64)])
class Arena:
    """Its methods have the names of NumPy's, and do other things."""

    def __init__(self, buffer):
        self.buffer = buffer
        self.top = 0

    def take(self, count):
        self.top += 1
        return self.buffer[:count]

    def copy(self):
        return self.buffer[::-1]

    def sum(self):
        self.buffer[0] += 1.0
        return self.buffer[0]


@jitclass([("hits", types.float64[:])])
class Tally:
    """It reads and writes its array where the caller's source shows no call."""

    def __init__(self, hits):
        self.hits = hits

    def __getitem__(self, at):
        self.hits[at] += 1.0
        return 2.0

    def __setitem__(self, at, value):
        self.hits[at] += value

    def __add__(self, value):
        self.hits[-1] += value
        return 1.0

    def __len__(self):
        self.hits[0] -= 1.0
        return 2

    @property
    def size(self):
        self.hits[1] += 2.0
        return 3.0

    @property
    def shape(self):
        return self.hits[::-1]

    @property
    def first(self):
        return self.hits[0]

    @first.setter
    def first(self, value):
        self.hits[0] = value


@vectorize(["float64(float64, float64)"])
def blend(x, y):
    return 2.0 * x - y


@guvectorize(["void(float64[:], float64[:])"], "(n)->(n)")
def twice(x, out):
    for i in range(len(x)):
        out[i] = 2.0 * x[i]


@guvectorize(["void(float64[:], float64[:])"], "(n)->()")
def row_total(x, out):
    total = 0.0
    for item in x:
        total += item
    out[0] = total


@stencil
def slope(x):
    return x[1] - x[-1]


@stencil
def cross(x):
    return x[-1, 0] + x[1, 0] - x[0, -1] - x[0, 1]


@cfunc("float64(CPointer(float64), intp)")
def add_ten(pointer, length):
    if length > 0:
        pointer[length - 1] += 10.0
    return 1.0


add_ten_in_c = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_ssize_t)(add_ten.address)
memmove = ctypes.memmove


@njit
def at_address(address, length):
    return carray(pointer_to(address), length, np.float64)
