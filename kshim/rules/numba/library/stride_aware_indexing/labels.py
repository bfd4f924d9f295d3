"""The layout that an array's type claims, and compiled code that goes between it and the real strides."""

from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic
from numba.np.arrayobj import _array_copy

from kshim.ir.hints import Builder, Context, Intrinsic, Signature, Type, Typing, Value, Values
from kshim.ir.numba import kinds
from kshim.ir.numba.intrinsics import with_effect
from kshim.memory.generated import View, dense_strides
from kshim.memory.words import Word, all_of


def claims(kind: Type) -> set[tuple[int, str]]:
    """The dimensions and the layout of each array in a type that is said to be contiguous."""
    arrays = (each for each in kinds.within(kind) if type(each) is types.Array)
    return {(each.ndim, each.layout) for each in arrays if each.ndim and each.layout != "A"}


def _is_tuple(kind: Type) -> bool:
    return type(kind) in (types.Tuple, types.UniTuple)


def is_plain(kind: Type) -> bool:
    """Whether `as_claimed` reaches all the arrays in a type."""
    return all(map(is_plain, kind)) if _is_tuple(kind) else type(kind) is types.Array or not claims(kind)


def loosened(kind: Type) -> Any:
    """The type with no such claim. A list, a dict or an object keeps its own."""
    if type(kind) is types.Array:
        return kind.copy(layout="A") if kind.ndim else kind
    if _is_tuple(kind):
        return types.Tuple(list(map(loosened, kind)))
    if isinstance(kind, types.Optional):
        return types.Optional(loosened(kind.type))
    if isinstance(kind, types.ArrayIterator | types.NumpyFlatType | types.NumpyNdEnumerateType):
        return type(kind)(loosened(kind.array_type))
    if isinstance(kind, types.EnumerateType):
        return types.EnumerateType(loosened(kind.source_type))
    return types.ZipType(list(map(loosened, kind.source_types))) if isinstance(kind, types.ZipType) else kind


def _view(context: Context, builder: Builder, kind: Type, value: Value) -> View:
    return View.of(context, builder, loosened(kind), value)


def _with_strides(context: Context, builder: Builder, kind: Type, value: Value, strides: list[Word]) -> Value:
    array = context.make_array(kind)(context, builder, value)
    array.strides = cgutils.pack_array(builder, [each.value for each in strides])
    return impl_ret_borrowed(context, builder, kind, array._getvalue())


@with_effect("none")
@intrinsic
def doubt(typing_context: Typing, value: Type) -> Intrinsic:
    """Does nothing. It tells the body of a parallel loop which of its variables may be mislabelled."""
    return types.none(value), lambda context, *_: context.get_dummy_value()


@with_effect("snapshot")
@intrinsic(prefer_literal=True)
def relabelled(typing_context: Typing, value: Type, wanted: Type) -> Intrinsic:
    """The same value as one of another type, which must have the same form in LLVM."""

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        return impl_ret_borrowed(context, builder, signature.return_type, args[0])

    return wanted.instance_type(value, wanted), generate


@with_effect("none")
@intrinsic
def lie_alike(typing_context: Typing, arrays: Type) -> Intrinsic:
    """Whether each of a tuple's arrays fills one block of memory, and all in the same order."""

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        values = cgutils.unpack_tuple(builder, args[0])
        first, *others = (_view(context, builder, *each) for each in zip(arrays, values, strict=True))
        axes, tests = list(enumerate(zip(first.shape, first.strides, strict=True))), []
        for axis, (length, stride) in axes:
            filled = first.itemsize
            for other, (count, step) in axes:
                filled *= (step <= stride if other < axis else step < stride).choose(count, 1)
            tests.append(length.equals(1) | stride.equals(filled))
            for each in others:
                is_in_step = (each.strides[axis] * first.itemsize).equals(stride * each.itemsize)
                tests.append(each.shape[axis].equals(length) & (length.equals(1) | is_in_step))
        return all_of(builder, tests).value

    return types.boolean(arrays), generate


def _as_claimed(context: Context, builder: Builder, kind: Type, value: Value, in_any_order: Value) -> Value:
    if _is_tuple(kind):
        items = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        found = [_as_claimed(context, builder, *each, in_any_order) for each in items]
        return context.make_tuple(builder, kind, found)
    if not claims(kind):
        return impl_ret_borrowed(context, builder, kind, value)
    view, result = _view(context, builder, kind, value), cgutils.alloca_once(builder, value.type)
    claimed = dense_strides(view.shape, view.itemsize, kind.layout)
    axes = zip(view.shape, view.strides, claimed, strict=True)
    is_true = all_of(builder, (length.equals(1) | have.equals(want) for length, have, want in axes))
    with builder.if_else(builder.or_(is_true.value, in_any_order)) as (same_memory, copy):
        with same_memory:
            strides = [is_true.choose(*each) for each in zip(view.strides, claimed, strict=True)]
            builder.store(_with_strides(context, builder, kind, value, strides), result)
        with copy:
            copying = kind.copy(readonly=False)(loosened(kind))
            builder.store(_array_copy(context, builder, copying, [value]), result)
    return builder.load(result)


@with_effect("snapshot")
@intrinsic(prefer_literal=True)
def as_claimed(typing_context: Typing, kind: Type, in_any_order: Type) -> Intrinsic:
    """An array, or a tuple of them, with the layout of its type. It is copied only where it has another.

    With `in_any_order` the same block of memory is read in that layout.
    """
    return kind(kind, types.boolean), lambda context, builder, _, args: _as_claimed(
        context, builder, kind, *args
    )


@with_effect("snapshot")
@intrinsic
def laid_like(typing_context: Typing, result: Type, model: Type, is_wanted: Type) -> Intrinsic:
    """A new array that was computed from `model` item by item in memory, with its axes in the same order."""

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        new, old = _view(context, builder, result, args[0]), _view(context, builder, model, args[1])
        strides = [
            (Word(builder, args[2]) & (length > 1)).choose(step // old.itemsize * new.itemsize, own)
            for length, step, own in zip(old.shape, old.strides, new.strides, strict=True)
        ]
        return _with_strides(context, builder, result, args[0], strides)

    return result(result, model, types.boolean), generate
