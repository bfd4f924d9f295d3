"""Wrappers for ``pyopencl.array`` and ``pyopencl.clmath``, whose kernels' meaning is known."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyopencl as cl

from kshim import journal
from kshim.rules.stride_aware_indexing import pyopencl_layout as layout
from kshim.rules.stride_aware_indexing.pyopencl_layout import RULE, Staging

Function = Callable[..., Any]


def _array_class() -> Any:
    # Wrappers are made as pyopencl.array finishes loading, before the package has it as an attribute.
    return sys.modules["pyopencl.array"].Array


def elementwise(name: str, outputs: int = 1) -> Callable[[Function], Function]:
    """For a launcher that takes its outputs first and pairs elements by their flat index."""

    def wrap(original: Function) -> Function:
        array_class = _array_class()

        def launch(*args: Any, **kwargs: Any) -> Any:
            for arg in args:
                if isinstance(arg, array_class) and not arg.flags.c_contiguous:
                    return launch_in_one_order(list(args), kwargs)
            return original(*args, **kwargs)

        def launch_in_one_order(args: list[Any], kwargs: dict[str, Any]) -> Any:
            places = [n for n, arg in enumerate(args) if isinstance(arg, array_class)]
            shape = args[0].shape
            orders = (layout.sole_order(args[n]) for n in places if args[n].shape == shape)
            order = next(filter(None, orders), None) or layout.nearest_order(args[0])
            staging = Staging(name, kwargs.get("queue") or args[0].queue, kwargs.get("wait_for"))
            # Inputs go first, so that an output which is also an input is packed with its values.
            for n in reversed(places):
                if args[n].shape == shape or not args[n].flags.forc:
                    args[n] = staging.operand(args[n], order, read=n >= outputs, written=n < outputs)
            return staging.finish(original(*args, **kwargs))

        return launch

    return wrap


def assignment(original: Function) -> Function:
    """`Array._copy`: without a conversion or shared memory, one strided copy is all it takes."""
    converting = elementwise("copy")(original)

    def _copy(dest: Any, src: Any, **kwargs: Any) -> Any:
        if dest.flags.c_contiguous and src.flags.c_contiguous:
            return original(dest, src, **kwargs)
        alike = (dest.shape, dest.dtype) == (src.shape, src.dtype)
        both_fortran = dest.flags.f_contiguous and src.flags.f_contiguous
        if both_fortran or not alike or dest.base_data == src.base_data:
            return converting(dest, src, **kwargs)
        journal.fired(RULE, "copied by strides on the device", kernel="copy")
        return layout.copy(dest, src, kwargs.get("queue") or dest.queue, kwargs.get("wait_for"))

    return _copy


def in_c_order(
    name: str, written: str = "", *, any_shared_order: bool = False
) -> Callable[[Function], Function]:
    """For a function whose flat indices count in C order, as NumPy's do.

    `written` names the parameter that holds its outputs. With `any_shared_order` the indices only pair
    elements up, so operands of one shape may as well all be in Fortran order.
    """

    def wrap(original: Function) -> Function:
        array_class = _array_class()
        signature = cache(lambda: inspect.signature(original))

        def arrays_in(value: Any) -> list[Any]:
            items = value if isinstance(value, list | tuple) else (value,)
            return [item for item in items if isinstance(item, array_class)]

        def call(*args: Any, **kwargs: Any) -> Any:
            for value in (*args, *kwargs.values()) if kwargs else args:
                if isinstance(value, array_class):
                    if not value.flags.c_contiguous:
                        break
                elif isinstance(value, list | tuple) and not all(
                    a.flags.c_contiguous for a in arrays_in(value)
                ):
                    break
            else:
                return original(*args, **kwargs)

            bound = signature().bind(*args, **kwargs)
            given = bound.arguments
            arrays = [array for value in given.values() for array in arrays_in(value)]
            if any_shared_order and all(a.flags.f_contiguous and a.shape == arrays[0].shape for a in arrays):
                return original(*args, **kwargs)
            queue = given.get("queue") or next((array.queue for array in arrays if array.queue), None)
            staging = Staging(name, queue, given.get("wait_for"))
            outputs = given.get(written)
            for key, value in given.items():
                if arrays_in(value):
                    packed = [staging.operand(a, "C", written=key == written) for a in arrays_in(value)]
                    given[key] = packed[0] if isinstance(value, array_class) else packed
            result = original(*bound.args, **bound.kwargs)
            if outputs is None:
                return result
            # Not every function records its event on the output, so wait for the queue as it stands.
            staging.finish(cl.enqueue_marker(queue))
            return outputs

        return call

    return wrap


def unary_math(name: str) -> Callable[[Function], Function]:
    """For `clmath` functions whose launcher is out of reach in a closure."""

    def wrap(original: Function) -> Function:
        def f(array: Any, queue: Any = None) -> Any:
            if not array.flags.forc:
                array = Staging(name, queue or array.queue).stand_in(array, layout.nearest_order(array))
            return original(array, queue)

        return f

    return wrap


def random_fill(original: Function) -> Function:
    def _fill(self: Any, distribution: str, ary: Any, scale: Any, shift: Any, queue: Any = None) -> Any:
        if layout.is_compact(ary) and not ary.offset:
            return original(self, distribution, ary, scale, shift, queue)
        staging = Staging("random fill", queue or ary.queue)
        packed = staging.stand_in(ary, layout.nearest_order(ary), read=False, written=True)
        return staging.finish(original(self, distribution, packed, scale, shift, queue))

    return _fill


def new_like_me(original: Function) -> Function:
    def _new_like_me(self: Any, dtype: Any = None, queue: Any = None) -> Any:
        result = original(self, dtype, queue)
        if not self.flags.c_contiguous:
            _make_dense(result, layout.nearest_order(self))
        return result

    return _new_like_me


def new_with_changes(original: Function) -> Function:
    """`empty_like` of a view would otherwise put the view's strides on a buffer too small for them."""

    def _new_with_changes(self: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(self, data, *args, **kwargs)
        if data is None and not layout.is_compact(result):
            _make_dense(result, layout.nearest_order(result))
        return result

    return _new_with_changes


def _make_dense(fresh: Any, order: str) -> None:
    if not layout.has_order(fresh, order):
        fresh.strides, fresh._flags = layout.dense_strides(fresh.shape, fresh.dtype.itemsize, order), None
        journal.fired(RULE, "a result is contiguous in the order of its input", kernel="new array")


def if_positive(original: Function) -> Function:
    """With two scalars to choose from, the result takes the criterion's strides."""

    def choose(criterion: Any, then_: Any, else_: Any, out: Any = None, queue: Any = None) -> Any:
        if isinstance(criterion, _array_class()) and not criterion.flags.forc:
            staging = Staging("if_positive", queue or criterion.queue)
            criterion = staging.stand_in(criterion, layout.nearest_order(criterion))
        return original(criterion, then_, else_, out, queue)

    return choose


def stack(original: Function) -> Function:
    def stack_in_any_order(arrays: Any, axis: int = 0, queue: Any = None) -> Any:
        try:
            return original(arrays, axis, queue)
        except NotImplementedError:
            staging = Staging("stack", queue or next((a.queue for a in arrays if a.queue), None))
            return original([staging.operand(a, "C" if axis == 0 else "F") for a in arrays], axis, queue)

    return stack_in_any_order


def copy(original: Function) -> Function:
    def copy_any_view(self: Any, *args: Any, **kwargs: Any) -> Any:
        if self.flags.forc:
            return original(self, *args, **kwargs)
        queue = args[0] if args else kwargs.get("queue", self.queue)
        return _dense_copy(self, layout.nearest_order(self), queue or self.queue).with_queue(queue)

    return copy_any_view


def _dense_copy(array: Any, order: str, queue: Any) -> Any:
    result = layout.empty(array, order, queue, array.allocator)
    layout.copy(result, array, queue)
    journal.fired(RULE, "copied by strides on the device", kernel="copy")
    return result


def reshape(original: Function) -> Function:
    """Copy where no view is possible, as NumPy does."""

    def reshape_or_copy(self: Any, *shape: Any, **kwargs: Any) -> Any:
        try:
            return original(self, *shape, **kwargs)
        except ValueError:
            order = kwargs.get("order", "C")
            if order not in ("C", "F") or layout.has_order(self, order) or self.queue is None:
                raise
        return original(_dense_copy(self, order, self.queue), *shape, **kwargs)

    return reshape_or_copy


def view(original: Function) -> Function:
    def checked_view(self: Any, dtype: Any = None) -> Any:
        result = original(self, dtype)
        resized = result.dtype.itemsize != self.dtype.itemsize
        if resized and not self.flags.forc and min(self.strides, key=abs) != self.dtype.itemsize:
            raise ValueError("to view as a dtype of another size, the fastest axis must be contiguous")
        return result

    return checked_view


def getitem(original: Function) -> Function:
    """A slice that runs against its step is empty, but gets the length of its mirror image."""

    def __getitem__(self: Any, index: Any) -> Any:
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

    return __getitem__


def setitem(original: Function) -> Function:
    def set_any_view(self: Any, subscript: Any, value: Any, queue: Any = None, wait_for: Any = None) -> None:
        # Equal strides in bytes are taken for equal layouts, and the host's bytes are sent as they lie.
        if isinstance(value, np.ndarray) and not (value.flags.forc and value.itemsize == self.dtype.itemsize):
            value = cl.array.to_device(queue or self.queue, value, self.allocator)
        try:
            original(self, subscript, value, queue, wait_for)
        except NotImplementedError:
            if isinstance(subscript, _array_class()) or self[subscript].shape != np.shape(value):
                raise
            queue = queue or self.queue
            if isinstance(value, np.ndarray):
                value = cl.array.to_device(queue, value, self.allocator)
            self.add_event(self._copy(self[subscript], value, queue=queue, wait_for=wait_for))

    return set_any_view


def to_device(original: Function) -> Function:
    def upload(queue: Any, ary: Any, *args: Any, **kwargs: Any) -> Any:
        return original(queue, ary if ary.flags.forc else _dense_host(ary), *args, **kwargs)

    return upload


def _dense_host(ary: Any) -> Any:
    journal.fired(RULE, "a strided host array is packed before it is sent", kernel="upload")
    return ary.copy(order=layout.nearest_order(ary))


def set_from_host(original: Function) -> Function:
    def set_any_view(self: Any, ary: Any, queue: Any = None, *args: Any, **kwargs: Any) -> Any:
        if _share_an_order(self, ary) or (ary.shape, ary.dtype) != (self.shape, self.dtype):
            return original(self, ary, queue, *args, **kwargs)
        ary = ary if ary.flags.forc else _dense_host(ary)
        staging = Staging("set", queue or self.queue)
        packed = staging.operand(self, layout.nearest_order(ary), read=False, written=True)
        original(packed, ary, queue, *args, **kwargs)
        staging.finish()
        # The upload's event keeps the host array alive, and waits for the transfer when it is dropped.
        if packed is not self:
            self.events.extend(packed.events)
        return None

    return set_any_view


def get_to_host(original: Function) -> Function:
    def _get(self: Any, queue: Any = None, ary: Any = None, *args: Any, **kwargs: Any) -> Any:
        if self.flags.forc if ary is None else _share_an_order(self, ary):
            return original(self, queue, ary, *args, **kwargs)
        staging = Staging("get", queue or self.queue)
        if ary is None or ary.shape != self.shape:
            packed = self if self.flags.forc else staging.stand_in(self, layout.nearest_order(self))
            return original(packed, queue, ary, *args, **kwargs)
        order = layout.nearest_order(ary)
        if ary.flags.forc:
            return original(staging.operand(self, order), queue, ary, *args, **kwargs)
        dense, event = original(staging.operand(self, order), queue, np.empty_like(ary, order=order))
        ary[...] = dense
        return ary, event

    return _get


def _share_an_order(array: Any, host: Any) -> bool:
    one, other = array.flags, host.flags
    return bool((one.c_contiguous and other.c_contiguous) or (one.f_contiguous and other.f_contiguous))


def map_to_host(original: Function) -> Function:
    """Map every byte that the view spans, where only as many as it holds would be mapped."""

    def map_any_view(self: Any, *args: Any, **kwargs: Any) -> Any:
        if layout.is_compact(self):
            return original(self, *args, **kwargs)
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        before = -sum(reach for reach in reaches if reach < 0)
        span = sum(map(abs, reaches)) + self.dtype.itemsize
        block = self._new_with_changes(self.base_data, self.offset - before, (span,), np.uint8, (1,))
        mapped = original(block, *args, **kwargs)
        memory, *event = mapped if isinstance(mapped, tuple) else (mapped,)
        result = np.ndarray(self.shape, self.dtype, memory, before, self.strides)
        journal.fired(RULE, "the whole span of a view is mapped", kernel="map_to_host")
        return (result, *event) if event else result

    return map_any_view
