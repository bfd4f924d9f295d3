"""Where a PyOpenCL array lies, and new arrays to stand in for it."""

import sys
from collections.abc import Sequence
from typing import Any

import pyopencl as cl

from kshim.core.contract import refusal
from kshim.ir.hints import Array, Queue
from kshim.memory.layout import View, dense_strides

_HOST = 0
"""Shared virtual memory, and buffers that use the host's, all have addresses of the host."""


def array_class() -> Any:
    # Wrappers are made as pyopencl.array finishes loading, before the package has it as an attribute.
    return sys.modules["pyopencl.array"].Array


def origin(array: Array) -> tuple[int, int]:
    """A number for the memory that the array's buffer is part of, and the buffer's start in that memory."""
    buffer = array.base_data
    if not isinstance(buffer, cl.MemoryObjectHolder):
        return _HOST, getattr(buffer, "svm_ptr", 0)
    if buffer.get_info(cl.mem_info.FLAGS) & cl.mem_flags.USE_HOST_PTR:
        return _HOST, buffer.get_host_array((1,), "u1").ctypes.data
    parent = buffer.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT)
    return (buffer.int_ptr, 0) if parent is None else (parent.int_ptr, buffer.get_info(cl.mem_info.OFFSET))


def clash(source: Array, target: Array, *, in_step: bool) -> bool:
    """Whether the two share memory. If one index walks them `in_step`, an element may be its own partner."""
    (memory, start), (target_memory, target_start) = origin(source), origin(target)
    if memory != target_memory:
        return False
    one = View.of(source, start + int(source.offset))
    other = View.of(target, target_start + int(target.offset))
    # A lone element may be read at every index.
    is_flat = source.flags.forc and target.flags.forc and source.size > 1
    is_own_partner = one == other or (
        is_flat and (one.address, one.itemsize) == (other.address, other.itemsize)
    )
    return not (in_step and is_own_partner) and one.overlaps(other)


def empty(like: Array, order: str, queue: Queue, allocator: Any = None) -> Any:
    strides = dense_strides(like.shape, like.dtype.itemsize, order)
    return type(like)(
        None,
        like.shape,
        like.dtype,
        strides=strides,
        allocator=allocator,
        _context=like.context,
        _queue=queue,
    )


def copy(target: Array, source: Array, queue: Queue, wait_for: Sequence[Any] | None = None) -> Any:
    from kshim.rules.pyopencl.support import copy

    if queue is None:
        raise refusal(ValueError("the array has no queue; call with_queue() to give it one"))
    return copy.copy(target, source, queue, wait_for)
