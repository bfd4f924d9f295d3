"""PyOpenCL: note the arguments of a kernel so that another can be given them, and keep no memory alive."""

import ctypes
import struct
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
import pyopencl as cl

SETTERS = {"set_arg": 2, "_set_arg_multi": 2, "_set_arg_buf_multi": 2, "_set_arg_buf_pack_multi": 3}
"""The methods by which PyOpenCL sets arguments, and how many values each takes for one."""

Arguments = dict[int, Sequence[Any]]
"""For each index, the value, or a type's letter and a number to pack."""
_LASTING = (np.number, bytes, type(None))
_HANDLES = (cl.MemoryObjectHolder, cl.Sampler, cl.CommandQueue)


def note(arguments: Arguments, values: Sequence[Any], step: int) -> None:
    for at in range(0, len(values), step):
        value = values[at + step - 1]
        arguments[values[at]] = (_copy(value),) if step == 2 else (values[at + 1], copy(value))


def _copy(value: Any) -> Any:
    if isinstance(value, _HANDLES):
        return struct.pack("P", value.int_ptr)
    if isinstance(value, _LASTING):
        return value
    if isinstance(value, cl.LocalMemory):
        return cl.LocalMemory(value.size)
    if hasattr(value, "svm_ptr"):
        return cl.SVM((ctypes.c_char * 1).from_address(value.svm_ptr))
    return (np.asarray(value) if isinstance(value, np.ndarray) else memoryview(value)).tobytes("A")


def give(arguments: Arguments, kernel: Any) -> None:
    for index, value in arguments.items():
        (kernel._set_arg_multi if len(value) == 1 else kernel._set_arg_buf_pack_multi)((index, *value))
