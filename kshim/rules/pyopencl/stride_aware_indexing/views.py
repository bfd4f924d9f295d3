"""Wrappers for the ways in which one PyOpenCL array is made from another: views, copies and new arrays."""

from typing import Any

import numpy as np
import pyopencl as cl

from kshim.core import journal
from kshim.core.contract import refusal
from kshim.ir.hints import Array, DType, Func, Queue
from kshim.memory.layout import dense_strides
from kshim.rules.pyopencl.stride_aware_indexing import layout
from kshim.rules.pyopencl.stride_aware_indexing.layout import RULE
from kshim.rules.pyopencl.support import memory


def new_like_me(
    self: Array, dtype: DType | None = None, queue: Queue | None = None, *, original: Func
) -> object:
    result = original(self, dtype, queue)
    if not self.flags.c_contiguous:
        _make_dense(result, layout.nearest_order(self))
    return result


def zeros_like(ary: Array, *, original: Func) -> object:
    """No kernel fills the result, so it can keep any order of axes, as it does in NumPy."""
    result = original(ary)
    if not ary.flags.forc and layout.is_compact(ary):
        result.strides, result._flags = ary.strides, None
    return result


def new_with_changes(self: Array, data: Any, *args: object, original: Func, **kwargs: object) -> object:
    """`empty_like` of a view would otherwise put the view's strides on a buffer too small for them."""
    result = original(self, data, *args, **kwargs)
    if data is None and not layout.is_compact(result):
        _make_dense(result, layout.nearest_order(result))
    return result


def _make_dense(fresh: Array, order: str) -> None:
    if not layout.has_order(fresh, order):
        fresh.strides, fresh._flags = dense_strides(fresh.shape, fresh.dtype.itemsize, order), None
        journal.fired(RULE, "a result is contiguous in the order of its input", kernel="new array")


def copy(self: Array, *args: Any, original: Func, **kwargs: Any) -> object:
    if self.flags.forc:
        return original(self, *args, **kwargs)
    queue = args[0] if args else kwargs.get("queue", self.queue)
    return _dense_copy(self, layout.nearest_order(self), queue or self.queue).with_queue(queue)


def _dense_copy(array: Array, order: str, queue: Queue) -> Any:
    result = memory.empty(array, order, queue, array.allocator)
    memory.copy(result, array, queue)
    journal.fired(RULE, "copied by strides on the device", kernel="copy")
    return result


def reshape(self: Array, *shape: object, original: Func, **kwargs: Any) -> object:
    """Copy where no view is possible, as NumPy does."""
    try:
        return original(self, *shape, **kwargs)
    except ValueError:
        order = kwargs.get("order", "C")
        if order not in ("C", "F") or layout.has_order(self, order) or self.queue is None:
            raise
    return original(_dense_copy(self, order, self.queue), *shape, **kwargs)


def view(self: Array, dtype: DType | None = None, *, original: Func) -> object:
    result = original(self, dtype)
    resized = result.dtype.itemsize != self.dtype.itemsize
    if resized and not self.flags.forc and min(self.strides, key=abs) != self.dtype.itemsize:
        raise refusal(ValueError("to view as a dtype of another size, the fastest axis must be contiguous"))
    return result


def getitem(self: Array, index: Any, *, original: Func) -> object:
    """A slice that runs against its step is empty, but gets the length of its mirror image."""
    result = original(self, index)
    for entry in index if isinstance(index, tuple) else (index,):
        if isinstance(entry, slice) and entry.start is not None and entry.stop is not None:
            if entry.step is None and 0 <= entry.start <= entry.stop:
                continue
            shape = np.ndarray(self.shape, "b", b"0", 0, (0,) * len(self.shape))[index].shape
            if shape != result.shape:
                journal.fired(RULE, "a slice that runs against its step is empty", kernel="slice")
                return self._new_with_changes(self.base_data, self.offset, shape, strides=result.strides)
    return result


def setitem(
    self: Array,
    subscript: Any,
    value: Any,
    queue: Queue | None = None,
    wait_for: Any = None,
    *,
    original: Func,
) -> None:
    # Equal strides in bytes are taken for equal layouts, and the host's bytes are sent as they lie.
    if isinstance(value, np.ndarray) and not (value.flags.forc and value.itemsize == self.dtype.itemsize):
        value = cl.array.to_device(queue or self.queue, value, self.allocator)
    try:
        original(self, subscript, value, queue, wait_for)
    except NotImplementedError:
        if isinstance(subscript, memory.array_class()) or self[subscript].shape != np.shape(value):
            raise
        queue = queue or self.queue
        if isinstance(value, np.ndarray):
            value = cl.array.to_device(queue, value, self.allocator)
        self.add_event(self._copy(self[subscript], value, queue=queue, wait_for=wait_for))
