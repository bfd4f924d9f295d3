"""A difference of results of `int()` can be negative.

In Numba, `int(x)` of an unsigned integer is still unsigned. So the usual way to subtract pixels safely
gives a number near 2**64.

Before::

    int(a[i]) - int(b[i])

After::

    np.int64(int(a[i])) - np.int64(int(b[i]))

This covers a subtraction or negation whose operands are made only of `int()` of integers narrower than 64
bits, by `+`, `-` and `*`. Every other `int()` keeps its type, so it still mixes with `uint64` as before.
"""

import operator
from typing import Any

import numpy as np
from numba.core import types
from numba.core.ir_utils import get_definition, guard

from kshim.ir.numba.callees import is_call_of
from kshim.rules.numba.support.retyping import call_before, operands_of, operations, operator_of, retyping


def _is_unsigned(kind: Any) -> bool:
    return isinstance(kind, types.Integer) and not kind.signed


def _is_made_by_int(state: Any, variable: Any) -> bool:
    value = guard(get_definition, state.func_ir, variable)
    if operator_of(value) in (operator.add, operator.sub, operator.mul, operator.neg):
        return all(_is_made_by_int(state, operand) for operand in operands_of(value))
    if not is_call_of(state.func_ir, value, int):
        return False
    kind = state.typemap[variable.name]
    return _is_unsigned(kind) and kind.bitwidth < 64


def _edit(state: Any) -> bool:
    found = [
        (block, statement)
        for block, statement in operations(state.func_ir, operator.sub, operator.neg)
        if all(_is_unsigned(state.typemap.get(each.name)) for each in operands_of(statement.value))
        and all(_is_made_by_int(state, each) for each in operands_of(statement.value))
    ]
    for block, statement in found:
        value = statement.value
        for side in ("value",) if value.op == "unary" else ("lhs", "rhs"):
            setattr(
                value, side, call_before(state.func_ir, block, statement, np.int64, [getattr(value, side)])
            )
    return bool(found)


CURES = (retyping("signed-int-differences", _edit),)
