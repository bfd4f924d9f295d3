"""The order of a PyOpenCL array, and stand-ins in another order for the length of one kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from kshim.core import journal
from kshim.ir.hints import Array
from kshim.rules.pyopencl.support.memory import copy, empty

RULE = "stride-aware-indexing"


def has_order(array: Array, order: str) -> bool:
    return bool(array.flags.c_contiguous if order == "C" else array.flags.f_contiguous)


def sole_order(array: Array) -> str | None:
    """The order of an array that is contiguous in exactly one."""
    flags = array.flags
    return None if flags.c_contiguous == flags.f_contiguous else "C" if flags.c_contiguous else "F"


def nearest_order(array: Array) -> str:
    """The contiguous order that is closest to the array's strides."""
    if array.flags.forc:
        return sole_order(array) or "C"
    steps = [abs(stride) for stride, length in zip(array.strides, array.shape, strict=True) if length > 1]
    return "F" if steps[0] < steps[-1] else "C"


def is_compact(array: Array) -> bool:
    """Whether the elements fill one block forwards from the offset, in whatever order of axes."""
    expected = array.dtype.itemsize
    for stride, length in sorted(zip(array.strides, array.shape, strict=True)):
        if length > 1:
            if stride != expected:
                return bool(array.size == 0)
            expected *= length
    return True


@dataclass
class Staging:
    """Packs the operands of one launch, and afterwards unpacks those that it wrote."""

    kernel: str
    queue: Any
    wait_for: Sequence[Any] | None = None
    _packed: dict[tuple[Any, ...], Any] = field(default_factory=dict)
    _written: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    def operand(self, array: Array, order: str, *, read: bool = True, written: bool = False) -> Any:
        """The array itself if it is in that order, or else a stand-in."""
        return array if has_order(array, order) else self.stand_in(array, order, read=read, written=written)

    def stand_in(self, array: Array, order: str, *, read: bool = True, written: bool = False) -> Any:
        # Equal views share a stand-in, so that the kernel still sees them as the same memory.
        key = (id(array.base_data), array.offset, array.shape, array.strides, array.dtype)
        if key not in self._packed:
            # A pool could hand the memory to another queue while it is still in use, so none is used.
            packed = self._packed[key] = empty(array, order, self.queue)
            # Results take their allocator from an operand.
            packed.allocator = array.allocator
            if read:
                copy(packed, array, self.queue, self.wait_for)
            journal.fired(RULE, "operands are brought to one order on the device", kernel=self.kernel)
        if written:
            self._written[key] = array
        return self._packed[key]

    def finish(self, event: Any = None) -> Any:
        """Unpack after `event`, and return the event that stands for the whole launch."""
        for key, array in self._written.items():
            event = copy(array, self._packed[key], self.queue, [event] if event else None)
        return event
