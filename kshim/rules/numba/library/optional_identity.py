"""`is` looks inside a value that may be None.

Numba says False whenever the two types differ, and an optional type differs from the type within it.

Before::

    flags.get(key) is True      # always False

After::

    flags.get(key) is not None and flags.get(key) is True

Two Nones are identical. So are two booleans, members of enums, lists or sets that Numba's own `is` finds
identical. Numbers, strings and arrays stay distinct: compiled code cannot tell a number from an equal one,
nor an array from a view of all of it.
"""

import operator
from typing import Any

from numba.core import cgutils, types

from kshim.rules.numba.support.lowerings import Call, plain_type

_WITH_IDENTITY = (types.Boolean, types.EnumMember, types.List, types.ListType, types.Set)
_COVERED = (*_WITH_IDENTITY, types.Number, types.UnicodeType, types.Array)


def _emit(call: Call) -> Any:
    context, builder, kind = call.context, call.builder, plain_type(call.signature.args[0])
    left, right = (
        context.make_helper(
            builder, types.Optional(kind), context.cast(builder, value, given, types.Optional(kind))
        )
        for value, given in zip(call.args, call.signature.args, strict=True)
    )
    present = [cgutils.as_bool_bit(builder, each.valid) for each in (left, right)]
    result = cgutils.alloca_once_value(builder, builder.not_(builder.or_(*present)))
    if isinstance(kind, _WITH_IDENTITY):
        with builder.if_then(builder.and_(*present)):
            compare = context.get_function(operator.is_, types.boolean(kind, kind))
            builder.store(compare(builder, [left.data, right.data]), result)
    return builder.load(result)


def _choose(signature: Any) -> Any:
    left, right = map(plain_type, signature.args)
    may_be_none = any(isinstance(kind, types.Optional) for kind in signature.args)
    return _emit if may_be_none and left == right and isinstance(left, _COVERED) else None


LOWERINGS = {operator.is_: _choose}
