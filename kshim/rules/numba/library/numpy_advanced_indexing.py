"""A subscript with index arrays or masks selects NumPy's items, on NumPy's axes.

NumPy broadcasts all the integers, index arrays and masks of a subscript together. Their axes stay in place if
they are side by side, and come first if a slice, `None` or `...` is between them. Numba gives each mask a
loop of its own, sees only slices as being between, and places `None` as if each array made one axis.

Before::

    a[mask, cols] = -1          # writes every pair of a row and a column
    t[0, :, mask]               # is transposed
    t[i, i, None]               # has the new axis in the wrong place

After::

    a[np.nonzero(mask)[0], cols] = -1
    t.transpose(0, 2, 1)[0, mask, :]
    t[:, :, None][i, i, :]

Numba still does the indexing, on a view. The types alone decide, and other subscripts compile as before.

To avoid it: Index in steps, add new axes afterwards, and turn a mask that goes with another array into
`np.nonzero(mask)[0]`.
"""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.np.arrayobj import make_view

from kshim.core.cures import Override
from kshim.ir.hints import Signature, Type, Value
from kshim.rules.numba.support.lowerings import Call, Emit

ID = "numpy-advanced-indexing"
GROUP = "conformance"
_POSITIONS = types.Array(types.intp, 1, "C")

_Part = tuple[int | None, int | None]
"""A place in the subscript, or None where `:` is implied, and the array's axis, or None for a new one."""


def _is_array(kind: Type) -> bool:
    return isinstance(kind, types.Array) and kind.ndim > 0


def _is_mask(kind: Type) -> bool:
    return _is_array(kind) and kind.dtype == types.boolean


def _is_advanced(kind: Type) -> bool:
    return isinstance(kind, types.Integer | types.Array)


def _has_gap(marks: Sequence[bool]) -> bool:
    places = [place for place, mark in enumerate(marks) if mark]
    return places[-1] - places[0] >= len(places)


class _Subscript:
    """The types of a subscript, with one part for each axis, old or new."""

    def __init__(self, array: Type, kinds: Sequence[Type]) -> None:
        self.kinds = kinds
        self.arrays = [kind for kind in kinds if _is_array(kind)]
        self.parts: list[_Part] = []
        given = sum(kind not in (types.none, types.ellipsis) for kind in kinds)
        axes = iter(range(array.ndim))
        for place, kind in enumerate(kinds):
            if kind == types.ellipsis:
                self.parts += [(None, next(axes)) for _ in range(array.ndim - given)]
            else:
                self.parts.append((None, None) if kind == types.none else (place, next(axes)))
        self.parts += [(None, axis) for axis in axes]

    def kind(self, part: _Part) -> Any:
        return types.slice2_type if part[0] is None else self.kinds[part[0]]

    def pairs_a_mask(self) -> bool:
        return len(self.arrays) > 1 and any(map(_is_mask, self.arrays))

    def in_numpys_order(self) -> list[_Part]:
        if not _has_gap([_is_advanced(kind) for kind in self.kinds]):
            return self.parts
        return sorted(self.parts, key=lambda part: not _is_advanced(self.kind(part)))

    def is_misplaced(self) -> bool:
        """Whether Numba's result has its axes in another order than NumPy's."""
        parts = [part for part in self.parts if part[1] is not None]
        if not _is_mask(self.arrays[0]) and _has_gap([_is_advanced(self.kind(part)) for part in parts]):
            parts.sort(key=lambda part: not _is_advanced(self.kind(part)))
        numbas = self._result_axes(parts)
        counted = [p for p in self.parts if _is_array(self.kind(p)) or not _is_advanced(self.kind(p))]
        for place, (_, axis) in enumerate(counted):
            if axis is None:
                numbas.insert(place, None)
        return numbas != self._result_axes(self.in_numpys_order())

    def _result_axes(self, parts: list[_Part]) -> list[int | None]:
        """Where each axis of the result comes from. Those that the index arrays make are -1."""
        axes: list[int | None] = []
        for part in parts:
            if not _is_advanced(self.kind(part)):
                axes.append(part[1])
            elif _is_array(self.kind(part)) and -1 not in axes:
                axes += [-1] * max(kind.ndim for kind in self.arrays)
        return axes


def _true_positions(mask: Any) -> Any:
    return np.nonzero(mask)[0]


def _positions(call: Call, kind: Type, mask: Any, size: Any) -> Value:
    """Numba will not see the mask, so its length is checked here. NumPy lets an empty one pass."""
    context, builder = call.context, call.builder
    length = builder.extract_value(context.make_array(kind)(context, builder, mask).shape, 0)
    differs = builder.and_(builder.icmp_signed("!=", length, size), cgutils.is_not_null(builder, length))
    with builder.if_then(differs, likely=False):
        context.call_conv.return_user_exc(builder, IndexError, ("boolean index did not match indexed array",))
    return context.compile_internal(builder, _true_positions, _POSITIONS(kind), [mask])


def _emit(function: Any, subscript: _Subscript, call: Call) -> Any:
    context, builder = call.context, call.builder
    array_type, _, *value_type = call.signature.args
    array = context.make_array(array_type)(context, builder, call.args[0])
    sizes, steps = (cgutils.unpack_tuple(builder, each) for each in (array.shape, array.strides))
    whole = context.get_constant_generic(builder, types.slice2_type, slice(None))

    shape, strides, kinds, indices, owned = [], [], [], [], []
    for place, axis in subscript.in_numpys_order():
        shape.append(cgutils.intp_t(1) if axis is None else sizes[axis])
        strides.append(cgutils.intp_t(0) if axis is None else steps[axis])
        kind = subscript.kind((place, axis))
        index = whole if place is None else builder.extract_value(call.args[1], place)
        if _is_mask(kind) and subscript.pairs_a_mask():
            kind, index = _POSITIONS, _positions(call, kind, index, shape[-1])
            owned.append(index)
        kinds.append(kind)
        indices.append(index)

    view_type, index_type = array_type.copy(ndim=len(shape), layout="A"), types.BaseTuple.from_types(kinds)
    view = make_view(context, builder, array_type, array, view_type, array.data, shape, strides)
    callee = context.typing_context.resolve_value_type(function)
    signature = callee.get_call_type(context.typing_context, (view_type, index_type, *value_type), {})
    args = [view._getvalue(), context.make_tuple(builder, index_type, indices), *call.args[2:]]
    result = context.get_function(callee, signature)(builder, args)
    for positions in owned:
        context.nrt.decref(builder, _POSITIONS, positions)
    return result


def _choose(function: Any, signature: Signature) -> Emit | None:
    array, index = signature.args[:2]
    if not (isinstance(array, types.Array) and isinstance(index, types.BaseTuple)):
        return None
    # Numba has no code for a mask of several axes.
    if not any(map(_is_array, index)) or any(_is_mask(kind) and kind.ndim > 1 for kind in index):
        return None
    subscript = _Subscript(array, index.types)
    return (
        partial(_emit, function, subscript) if subscript.pairs_a_mask() or subscript.is_misplaced() else None
    )


CURES = tuple(
    Override(function, partial(_choose, function), "lowering")
    for function in (operator.getitem, operator.setitem)
)
