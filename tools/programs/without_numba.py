"""The names that a program is interpreted with: what each part of Numba means, in Python and NumPy."""

import ctypes
from dataclasses import dataclass
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np

prange = range
pointer_to = int
literal_unroll = tuple
types = MagicMock()


@dataclass
class Cell:
    size: np.ndarray
    count: int


class List(list):
    @classmethod
    def empty_list(cls, item_type):
        return cls()


class Dict(dict):
    @classmethod
    def empty(cls, key_type, value_type):
        return cls()


def njit(function=None, **options):
    return function or (lambda function: function)


register_jitable = njit


def jitclass(fields):
    return lambda cls: cls


def overload(function, **options):
    return lambda choose: choose


def cfunc(signature):
    """Only for `float64(CPointer(float64), intp)`."""

    def wrap(function):
        pointer = ctypes.POINTER(ctypes.c_double)
        callback = ctypes.CFUNCTYPE(ctypes.c_double, pointer, ctypes.c_ssize_t)(function)
        return SimpleNamespace(address=ctypes.cast(callback, ctypes.c_void_p).value, callback=callback)

    return wrap


def carray(address, length, dtype):
    return np.frombuffer((ctypes.c_char * (length * np.dtype(dtype).itemsize)).from_address(address), dtype)


def vectorize(signatures):
    """Only for functions that work on whole arrays as they do on items."""

    def wrap(function):
        def call(x, y, out=None):
            if out is None:
                return function(x, y)
            out[...] = function(x, y)
            return out

        return call

    return wrap


def guvectorize(signatures, layout):
    """Only for `(n)->(n)` and `(n)->()`. As in NumPy, the input is read as it was before the call."""

    def wrap(function):
        def call(x, out):
            x = x.copy()
            for row in np.ndindex(x.shape[:-1]):
                function(x[row], out[row] if out.ndim == x.ndim else out[(*row, None)])

        return call

    return wrap


def stencil(function):
    """Only for kernels that reach one item to each side, along every axis."""

    class Shifted:
        def __init__(self, x):
            self.x = x

        def __getitem__(self, offsets):
            pairs = zip(np.atleast_1d(offsets), self.x.shape, strict=True)
            return self.x[tuple(slice(1 + offset, length - 1 + offset) for offset, length in pairs)]

    def call(x, out=None):
        out = np.zeros(x.shape) if out is None else out
        Shifted(out)[(0,) * x.ndim][...] = function(Shifted(x))
        return out

    return call


def store(value, target, index):
    """`target[index] = value`, with both read in full first.

    NumPy means to do so, but which overlaps it notices depends on its version: `v[::2] = v[:3]`.
    """

    def read(item):
        if isinstance(item, tuple):
            return tuple(map(read, item))
        return item.copy() if isinstance(item, np.ndarray) else item

    if isinstance(target, np.ndarray):
        index, value = read(index), read(value)
    target[index] = value
