"""`np.nditer` visits the items of a view in the order in which they lie in memory, as NumPy does.

Numba goes row by row through any array whose type does not say that it is contiguous.

Before::

    np.nditer(m[:, ::2].T)      # across the transposed view

After::

    np.nditer(m[:, ::2].T)      # in the order of `m[:, ::2]`

The axes are sorted by their strides, and one that runs backwards is reversed. Several operands are rearranged
alike, where all have the same dimensions and none is known to be contiguous. Numba's own library, which adds
up arrays with `np.nditer`, keeps its order and so its rounding.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.core import cgutils, types

from kshim.memory.generated import View
from kshim.memory.words import Word, all_of, any_of
from kshim.rules.numba.support.lowerings import Call, is_in_library


@dataclass
class _Operand:
    array: Any
    start: Word
    sizes: list[Word]
    strides: list[Word]

    @classmethod
    def of(cls, call: Call, kind: Any, value: Any) -> "_Operand":
        view = View.of(call.context, call.builder, kind, value)
        array = call.context.make_array(kind)(call.context, call.builder, value)
        return cls(array, view.address, list(view.shape), list(view.strides))

    def reverse(self, axis: int, when: Word) -> None:
        stride = self.strides[axis]
        self.start += when.choose((self.sizes[axis] - 1) * stride, 0)
        self.strides[axis] = when.choose(-stride, stride)

    def swap(self, axis: int, when: Word) -> None:
        """With the next axis."""
        for words in (self.sizes, self.strides):
            outer, inner = words[axis : axis + 2]
            words[axis : axis + 2] = when.choose(inner, outer), when.choose(outer, inner)

    def value(self) -> Any:
        self.array.data = self.start.pointer(self.array.data.type)
        self.array.shape, self.array.strides = (
            cgutils.pack_array(self.start.builder, [each.value for each in words])
            for words in (self.sizes, self.strides)
        )
        return self.array._getvalue()


def _runs_backwards(builder: Any, strides: list[Word]) -> Word:
    return any_of(builder, (s < 0 for s in strides)) & all_of(builder, (s <= 0 for s in strides))


def _belongs_further_in(builder: Any, operands: list[_Operand], axis: int) -> Word:
    """An operand that repeats its items along either axis has no say. An axis of one item goes outwards."""
    pairs = [(abs(each.strides[axis]), abs(each.strides[axis + 1])) for each in operands]
    is_for = any_of(builder, ((outer > 0) & (outer < inner) for outer, inner in pairs))
    is_against = any_of(builder, ((inner > 0) & (inner <= outer) for outer, inner in pairs))
    outer_size, inner_size = operands[0].sizes[axis : axis + 2]
    return inner_size.equals(1) | (outer_size.differs(1) & is_for & ~is_against)


def _emit(call: Call) -> Any:
    builder, given, kinds = call.builder, call.signature.args[0], call.signature.return_type.arrays
    if is_in_library(builder):
        return call.own()
    is_tuple = isinstance(given, types.BaseTuple)
    values = cgutils.unpack_tuple(builder, call.args[0]) if is_tuple else list(call.args)
    places = [at for at, kind in enumerate(kinds) if getattr(kind, "ndim", 0)]
    operands = [_Operand.of(call, kinds[at], values[at]) for at in places]
    axes = range(kinds[places[0]].ndim)
    for axis in axes:
        backwards = _runs_backwards(builder, [each.strides[axis] for each in operands])
        for each in operands:
            each.reverse(axis, backwards)
    # An insertion sort: each axis in turn moves outwards as far as it should.
    for axis in (before for last in axes for before in reversed(range(last))):
        swapped = _belongs_further_in(builder, operands, axis)
        for each in operands:
            each.swap(axis, swapped)
    for at, each in zip(places, operands, strict=True):
        values[at] = each.value()
    return call.own([call.context.make_tuple(builder, given, values)] if is_tuple else values)


def _choose(signature: Any) -> Any:
    forms = {(kind.ndim, kind.layout) for kind in signature.return_type.arrays if getattr(kind, "ndim", 0)}
    return _emit if len(forms) == 1 and forms.pop()[1] == "A" else None


LOWERINGS = {np.nditer: _choose}
