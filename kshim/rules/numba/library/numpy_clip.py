"""`np.clip` broadcasts its three operands, and heeds a limit that is NaN or outside the array's type.

Numba makes a result of the first operand's shape, and writes past it if a limit is larger. It ignores a limit
that is NaN or NaT. Where one limit is an array, it converts the other to the type of the items, which makes
the least integer of an infinity. Before 0.68 it takes an output of any shape.

Before::

    np.clip(column, 0.0, row)           # the shape of `column`

After::

    np.minimum(np.maximum(column, 0.0), row)

The result keeps Numba's type, and every other call runs Numba's own loop.

To avoid it: Write `np.minimum(np.maximum(a, low), high)`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic
from numba.np.arrayobj import _empty_nd_impl, load_item, store_item

from kshim.core.cures import Override
from kshim.ir.hints import Builder, Context, Func, Given, Intrinsic, Signature, Type, Typing, Value, Values
from kshim.memory.generated import View
from kshim.memory.words import Word, all_of, any_of
from kshim.rules.numba.support.arguments import is_absent, is_time, shape_of
from kshim.rules.numba.support.jitable import jitable
from kshim.rules.numba.support.scans import has_nan

ID = "numpy-clip"
GROUP = "conformance"
_WRONG_LIMIT = "clip: the shape of a limit does not match the other operands"
_WRONG_OUTPUT = "clip: the shape of the 'out' array does not match the shape of the result"
"""The words of Numba 0.68, which programs may look for."""


def _broadcast(builder: Builder, views: list[View], ndim: int) -> list[Word]:
    """The shape that the arrays have together, if they fit."""
    shape = [Word(builder, 1)] * ndim
    for view in views:
        for at, length in enumerate(view.shape, ndim - len(view.shape)):
            shape[at] = shape[at].equals(1).choose(length, shape[at])
    return shape


def _views(context: Context, builder: Builder, kinds: Sequence[Type], values: Values) -> dict[int, View]:
    given = enumerate(zip(kinds, values, strict=True))
    return {at: View.of(context, builder, *each) for at, each in given if isinstance(each[0], types.Array)}


@intrinsic
def _has_other_shape(typing_context: Typing, a: Type, a_min: Type, a_max: Type, out: Type) -> Intrinsic:
    """Whether the limits and the output, if there is one, give a result that is not shaped like the array."""
    operands = a, a_min, a_max, out

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        views = _views(context, builder, operands, args)
        shapes = [
            _broadcast(builder, [*views.values()], _ndim(operands)),
            *([views[3].shape] if 3 in views else []),
        ]
        if any(len(shape) != operands[0].ndim for shape in shapes):
            return cgutils.true_bit
        return any_of(
            builder, (a.differs(b) for each in shapes for a, b in zip(each, views[0].shape, strict=True))
        ).value

    return types.boolean(*operands), generate


def _ndim(kinds: Sequence[Type]) -> int:
    return max(getattr(kind, "ndim", 0) for kind in kinds)


def _clip_each(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
    kinds, result_kind = signature.args, signature.return_type
    views = _views(context, builder, kinds, args)
    shape = list(views[3].shape) if 3 in views else _broadcast(builder, [*views.values()], result_kind.ndim)
    axes = (each for view in views.values() for each in zip(view.shape[::-1], shape[::-1], strict=False))
    with (~all_of(builder, (have.equals(want) | have.equals(1) for have, want in axes))).then(likely=False):
        message = _WRONG_OUTPUT if 3 in views else _WRONG_LIMIT
        context.call_conv.return_user_exc(builder, ValueError, (message,))
    lengths = [each.value for each in shape]
    if 3 in views:
        result = impl_ret_borrowed(context, builder, result_kind, args[3])
    else:
        result = _empty_nd_impl(context, builder, result_kind, lengths)._getvalue()

    def pointer(view: View, kind: Type) -> Any:
        address = view.address
        for length, stride, at in zip(view.shape[::-1], view.strides[::-1], place[::-1], strict=False):
            address += length.equals(1).choose(0, stride * at)
        return address.pointer(context.get_data_type(kind.dtype).as_pointer())

    def item(at: int) -> Any:
        return (
            load_item(context, builder, kinds[at], pointer(views[at], kinds[at])) if at in views else args[at]
        )

    with cgutils.loop_nest(builder, lengths, cgutils.intp_t) as place:
        value, kind = item(0), kinds[0].dtype
        for at, ufunc in ((1, np.maximum), (2, np.minimum)):
            if not is_absent(kinds[at]):
                function = context.typing_context.resolve_value_type(ufunc)
                given = (kind, shape_of(kinds[at])[1])
                step = function.get_call_type(context.typing_context, given, {})
                operands = [
                    context.cast(builder, *each)
                    for each in zip((value, item(at)), given, step.args, strict=True)
                ]
                value, kind = context.get_function(function, step)(builder, operands), step.return_type
        home = pointer(View.of(context, builder, result_kind, result), result_kind)
        store_item(context, builder, result_kind, context.cast(builder, value, kind, result_kind.dtype), home)
    return result


@intrinsic
def _clipped(typing_context: Typing, a: Type, a_min: Type, a_max: Type, out: Type) -> Intrinsic:
    """One plain loop. Ufuncs and an assignment would take several times as long to compile."""
    new = types.Array(a.dtype, _ndim((a, a_min, a_max)), "F" if a.layout == "F" else "C")
    return (new if is_absent(out) else out)(a, a_min, a_max, out), _clip_each


def _fitting(a: Type, limit: Type, other: Type) -> Any:
    """A function that brings a limit into the range of the items, where Numba would convert it."""
    kind = a.dtype
    if not (
        isinstance(kind, types.Integer) and isinstance(limit, types.Float) and isinstance(other, types.Array)
    ):
        return _as_it_is
    least, most, beyond = kind(kind.minval), kind(kind.maxval), float(kind.maxval + 1)
    return jitable(lambda limit: least if limit < least else most if limit >= beyond else kind(limit))


_as_it_is = jitable(lambda limit: limit)


def _choose(own: Func, a: Type, a_min: Type, a_max: Type, out: Given = None) -> Func | None:
    limits = [limit for limit in (a_min, a_max) if not is_absent(limit)]
    is_plain = all(
        isinstance(each, types.Array | types.Number | types.Boolean) or is_time(each) for each in limits
    )
    if not (is_plain and getattr(a, "ndim", 0) > 0) or isinstance(a.dtype, types.Complex):
        return None
    if is_absent(out) and all(isinstance(limit, types.Integer | types.Boolean) for limit in limits):
        return None
    if isinstance(out, types.Optional) or (not is_absent(out) and out.ndim < _ndim((a, a_min, a_max))):
        return None
    fit_min, fit_max = _fitting(a, a_min, a_max), _fitting(a, a_max, a_min)

    def clip(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
        if _has_other_shape(a, a_min, a_max, out) or has_nan(a_min) or has_nan(a_max):
            return _clipped(a, a_min, a_max, out)
        return own(a, fit_min(a_min), fit_max(a_max), out)

    return clip


CURES = (Override(np.clip, _choose),)
