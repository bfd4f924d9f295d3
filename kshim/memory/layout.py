"""Where an array's items lie in memory, worked out from plain numbers. The memory is never read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

_MAX_WORK = 10_000
"""Exact overlap is a hard problem in general. Past this much search by NumPy, views count as overlapping."""


@dataclass(frozen=True)
class View:
    """`address` is that of the first item: in any memory, or as an offset into one buffer."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int

    @classmethod
    def of(cls, array: Any, address: int) -> "View":
        """The view of any array that has NumPy's attributes."""
        return cls(address, tuple(array.shape), tuple(array.strides), array.dtype.itemsize)

    @cached_property
    def extent(self) -> tuple[int, int]:
        """The lowest byte and the one past the highest. They are equal for an empty array."""
        if 0 in self.shape:
            return self.address, self.address
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        backwards = sum(reach for reach in reaches if reach < 0)
        return self.address + backwards, self.address + sum(reaches) - backwards + self.itemsize

    def overlaps(self, other: "View") -> bool:
        """Whether the two share a byte. Interleaved views, such as two columns, do not."""
        (low, high), (other_low, other_high) = self.extent, other.extent
        if max(low, other_low) >= min(high, other_high):
            return False
        import numpy as np

        # NumPy refuses a null pointer, which an offset may look like.
        shift = 1 - min(low, other_low)
        outlines = [np.asarray(view._outline(shift)) for view in (self, other)]
        return bool(np.may_share_memory(*outlines, max_work=_MAX_WORK))

    def _outline(self, shift: int) -> Any:
        described = {"shape": self.shape, "strides": self.strides, "typestr": f"|V{self.itemsize}"}
        data = (self.address + shift, True)
        return SimpleNamespace(__array_interface__={**described, "data": data, "version": 3})


def dense_strides(shape: Sequence[int], itemsize: int, order: str) -> tuple[int, ...]:
    """The strides of a contiguous array in the order "C" or "F"."""
    strides = []
    for length in shape if order == "F" else reversed(shape):
        strides.append(itemsize)
        itemsize *= max(1, length)
    return tuple(strides if order == "F" else reversed(strides))
