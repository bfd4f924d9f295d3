"""Views of numba-cuda's device arrays: subscripts, ``reshape``, and what leaves the library."""

from copy import copy
from typing import Any

import numpy as np

from kshim.core import journal
from kshim.ir.hints import Array, Func, Stream
from kshim.rules.numba_cuda.support.arrays import packed

RULE = "stride-aware-indexing"


def slice_by_stride(self: Any, item: Any, *, original: Func) -> object:
    """numba-cuda steps forwards along a reversed axis, and cuts a broadcast axis to one element."""
    if self.stride > 0:
        return original(self, item)
    # On an axis of unit stride, offsets are positions.
    found = original(type(self)(0, self.size, self.size, 1, False), item)
    start, stride = self.get_offset(found.start), found.stride * self.stride
    if (start, found.size) != (self.start, self.size):
        journal.fired(RULE, "a subscript of a reversed or broadcast axis")
    return type(self)(start, start + found.size * stride, found.size, stride, found.single)


def _order(layout: Any, options: dict[str, Any]) -> str:
    order = options.get("order", "C")
    if order == "A":
        return "F" if layout.is_f_contig and not layout.is_c_contig else "C"
    return str(order)


def _in_other_order(layout: Any, order: str) -> bool:
    return bool(layout.is_c_contig != layout.is_f_contig and order == ("F" if layout.is_c_contig else "C"))


def reshape_layout(self: Any, *newdims: int, original: Func, **options: Any) -> object:
    """numba-cuda takes an array that is contiguous in either order for one in the order asked for."""
    order = options["order"] = _order(self, options)
    if newdims == self.shape or not _in_other_order(self, order):
        return original(self, *newdims, **options)
    # Without its flags the array takes the general route, which reads the strides.
    strided = copy(self)
    strided.flags = dict.fromkeys(self.flags, False)
    strided.iter_contiguous_extent = self.iter_contiguous_extent
    result = original(strided, *newdims, **options)
    journal.fired(RULE, "a reshaped device array follows its strides")
    return result


def reshape_or_copy(self: Array, *newshape: object, original: Func, **options: Any) -> object:
    try:
        return original(self, *newshape, **options)
    except NotImplementedError:
        order = _order(self._dummy, options)
        if not _in_other_order(self._dummy, order):
            raise
    journal.fired(RULE, "reshape copies a device array, as NumPy would")
    reordered = packed(self, 0, order)
    # The result has no stream of its own, so nothing else would wait for the copy.
    if self.stream:
        self.stream.synchronize()
    return original(reordered, *newshape, **options)


def copy_elements_only(
    self: Array, ary: Array | None = None, stream: Stream = 0, *, original: Func
) -> object:
    """numba-cuda copies a view's whole span, and so overwrites what lies between the host's elements."""
    if ary is None or self.alloc_size <= self.size * self.dtype.itemsize or not _alike(self, ary):
        return original(self, ary, stream)
    journal.fired(RULE, "copy_to_host leaves the gaps of a view alone")
    elements = original(self, None, stream)
    if stream := stream or self.stream:
        stream.synchronize()
    np.copyto(ary, elements.reshape(ary.shape))
    return ary


def _alike(device: Array, host: Array) -> bool:
    """Whether numba-cuda accepts the pair. For any other, its own error stands."""
    ours, theirs = device.squeeze(), host.squeeze()
    return bool((ours.dtype, ours.shape, ours.strides) == (theirs.dtype, theirs.shape, theirs.strides))


def export_strides(original: property) -> property:
    """numba-cuda describes a broadcast array to other libraries as a contiguous one."""

    def interface(self: Array) -> Any:
        described = original.__get__(self)
        if 0 not in self.strides:
            return described
        repeats = any(n > 1 and not stride for n, stride in zip(self.shape, self.strides, strict=True))
        if repeats and self.size and described["strides"] is None:
            journal.fired(RULE, "a broadcast array is exported with its strides")
            described["strides"] = tuple(self.strides)
        return described

    return property(interface)
