"""What a library rule asks about the types of a call's arguments."""

from numba.core import types

from kshim.ir.hints import Given, Type

STRINGS = types.UnicodeType | types.StringLiteral | types.UnicodeCharSeq


def is_absent(argument: Given) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


def shape_of(kind: Type) -> tuple[int, Type]:
    """The dimensions and the item type that `np.asarray` gives a value."""
    if isinstance(kind, types.Array):
        return kind.ndim, kind.dtype
    if isinstance(kind, types.Sequence | types.BaseTuple | types.ListType):
        ndim, item = shape_of(kind[0] if isinstance(kind, types.BaseTuple) and kind else kind.dtype)
        return ndim + 1, item
    return 0, kind


def is_unsigned(kind: Given) -> bool:
    return isinstance(kind, types.Integer) and not kind.signed


def is_inexact(kind: Type) -> bool:
    """Whether a value's items can be NaN."""
    return isinstance(shape_of(kind)[1], types.Float | types.Complex)


def is_time(kind: Type) -> bool:
    """Whether a value's items can be NaT."""
    return isinstance(shape_of(kind)[1], types.NPDatetime | types.NPTimedelta)
