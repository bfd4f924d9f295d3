"""Wrappers for the ways in which a PyOpenCL array moves between the host and the device."""

import numpy as np

from kshim.core import journal
from kshim.ir.hints import Array, Func, Queue
from kshim.memory.layout import View
from kshim.rules.pyopencl.stride_aware_indexing import layout
from kshim.rules.pyopencl.stride_aware_indexing.layout import RULE, Staging


def to_device(queue: Queue, ary: Array, *args: object, original: Func, **kwargs: object) -> object:
    return original(queue, ary if ary.flags.forc else _dense_host(ary), *args, **kwargs)


def _dense_host(ary: Array) -> Array:
    journal.fired(RULE, "a strided host array is packed before it is sent", kernel="upload")
    return ary.copy(order=layout.nearest_order(ary))


def set_from_host(
    self: Array, ary: Array, queue: Queue | None = None, *args: object, original: Func, **kwargs: object
) -> object:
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


def get_to_host(
    self: Array,
    queue: Queue | None = None,
    ary: Array | None = None,
    *args: object,
    original: Func,
    **kwargs: object,
) -> object:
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


def _share_an_order(array: Array, host: Array) -> bool:
    one, other = array.flags, host.flags
    return bool((one.c_contiguous and other.c_contiguous) or (one.f_contiguous and other.f_contiguous))


class _Mapping(np.ndarray):
    """The base of a mapped view. As with PyOpenCL's own, `release` ends the mapping."""

    release: Func


def _as_base(memory: Array) -> _Mapping:
    # NumPy passes over a base whose own base is a plain array.
    base = memory.view(_Mapping).view(_Mapping)
    base.release = memory.base.release
    return base


def map_to_host(self: Array, *args: object, original: Func, **kwargs: object) -> object:
    """Map every byte that the view spans, where only as many as it holds would be mapped."""
    if layout.is_compact(self):
        return original(self, *args, **kwargs)
    low, high = View.of(self, self.offset).extent
    block = self._new_with_changes(self.base_data, low, (high - low,), np.uint8, (1,))
    mapped = original(block, *args, **kwargs)
    memory, *event = mapped if isinstance(mapped, tuple) else (mapped,)
    result = np.ndarray(self.shape, self.dtype, _as_base(memory), self.offset - low, self.strides)
    journal.fired(RULE, "the whole span of a view is mapped", kernel="map_to_host")
    return (result, *event) if event else result
