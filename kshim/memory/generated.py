"""Where an array's items lie, as generated code. `layout` does the same in Python."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from numba.core import cgutils, types

from kshim.memory.words import Word, address_of, all_of


@dataclass(frozen=True, eq=False)
class View:
    """`layout` is what the array's type promises: "C", "F", or "A" for any strides."""

    address: Word
    shape: Sequence[Word]
    strides: Sequence[Word]
    itemsize: Word
    layout: str = "A"

    @classmethod
    def of(cls, context: Any, builder: Any, kind: Any, value: Any) -> "View":
        """The view of one of Numba's arrays. What its type fixes is a constant, which LLVM folds."""

        def words(name: str) -> list[Word]:
            return [
                Word(builder, builder.extract_value(value, [field(context, kind, name), at]))
                for at in range(kind.ndim)
            ]

        shape = words("shape")
        itemsize = Word(builder, context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        strides = words("strides") if kind.layout == "A" else dense_strides(shape, itemsize, kind.layout)
        address = address_of(builder, builder.extract_value(value, field(context, kind, "data")))
        return cls(address, shape, strides, itemsize, kind.layout)

    @cached_property
    def reach(self) -> tuple[Word, Word]:
        """From the address to the lowest byte, and to the one past the highest. Not for an empty array."""
        if self.layout != "A":
            return self.address.like(0), self.size
        low, high = self.address.like(0), self.itemsize
        for length, stride in zip(self.shape, self.strides, strict=True):
            span = (length - 1) * stride
            low, high = low + span.at_most(0), high + span.at_least(0)
        return low, high

    @property
    def extent(self) -> tuple[Word, Word]:
        return self.address + self.reach[0], self.address + self.reach[1]

    @property
    def size(self) -> Word:
        """The bytes that a packed copy takes."""
        size = self.itemsize
        for length in self.shape:
            size = size * length
        return size

    def transposed(self) -> "View":
        layout = {"C": "F", "F": "C", "A": "A"}[self.layout]
        return replace(self, shape=self.shape[::-1], strides=self.strides[::-1], layout=layout)

    def has_geometry_of(self, other: "View") -> Word:
        builder = self.address.builder
        if len(self.shape) != len(other.shape):
            return Word(builder, cgutils.false_bit)
        mine, theirs = ([*view.shape, *view.strides] for view in (self, other))
        return all_of(builder, map(Word.equals, mine, theirs))

    def extent_meets(self, other: "View") -> Word:
        (low, high), (other_low, other_high) = self.extent, other.extent
        return (other_high - low > 0) & (high - other_low > 0)


def field(context: Any, kind: Any, name: str) -> int:
    """Where a field is in the structure of one of Numba's arrays."""
    return int(context.data_model_manager[kind].get_field_position(name))


def dense_strides(shape: Sequence[Word], itemsize: Word, order: str) -> list[Word]:
    """The strides of a contiguous array in the order "C" or "F"."""
    if order == "C":
        return dense_strides(shape[::-1], itemsize, "F")[::-1]
    strides = [itemsize]
    for length in shape[:-1]:
        strides.append(strides[-1] * length)
    return strides[: len(shape)]


def on_host(kind: Any) -> bool:
    """Whether a Numba type is an array that the CPU can read. numba-dpex's may lie on a device."""
    return isinstance(kind, types.Array) and not hasattr(kind, "usm_type")
