"""`is` looks inside a value that may be None.

Numba says False whenever the two types differ, and an optional type differs from the type within it.

Before::

    flags.get(key) is True      # always False

After::

    flags.get(key) is not None and flags.get(key) is True

This covers booleans, members of enums, numbers, strings, arrays, lists and sets. Two Nones are identical.
Other values are if Numba's own `is` says so, as it does for an array and a view of all of it, and never does
for strings.
"""

import operator
from typing import Any

from numba.core import cgutils, types

from kshim.rules.numba.support.lowerings import Call, plain_type

_VALUES = (types.Boolean, types.EnumMember, types.Number, types.UnicodeType)
_COVERED = (*_VALUES, types.Array, types.List, types.ListType, types.Set)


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
    with builder.if_then(builder.and_(*present)):
        compare = context.get_function(operator.is_, types.boolean(kind, kind))
        builder.store(compare(builder, [left.data, right.data]), result)
    return builder.load(result)


def _choose(signature: Any) -> Any:
    left, right = map(plain_type, signature.args)
    may_be_none = any(isinstance(kind, types.Optional) for kind in signature.args)
    return _emit if may_be_none and left == right and isinstance(left, _COVERED) else None


LOWERINGS = {operator.is_: _choose}
