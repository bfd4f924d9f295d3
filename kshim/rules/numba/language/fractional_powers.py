"""An integer to a negative power is a fraction.

Numba types the power of two integers as an integer, and so gives 0 for `10 ** -k`.

Before::

    total += 2 ** k

After::

    total += 2.0 ** k if k < 0 else float(2 ** k)

This covers a constant negative exponent, and a power that only goes into arithmetic with floats, into
`float()` or into an array of doubles. There a power that was right has the same bits. Any other power must
stay an integer, and is still 0.
"""

import operator
from functools import cache
from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import find_const, guard

from kshim.ir.numba.callees import calls_to, is_call_of, statements_of
from kshim.rules.numba.support.retyping import call_before, operands_of, operations, operator_of, retyping

_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv)


@cache
def _power() -> Any:
    from numba.extending import register_jitable

    def power(base: Any, exponent: Any) -> Any:
        return float(base) ** float(exponent) if exponent < 0 and base != 0 else float(base**exponent)

    return register_jitable(power)


def _has_doubles(kind: Any) -> bool:
    return (kind.dtype if isinstance(kind, types.Array) else kind) in (types.float64, types.complex128)


def _converts_to_float(state: Any, use: Any, name: str) -> bool:
    if isinstance(use, ir.SetItem | ir.StaticSetItem):
        target = state.typemap[use.target.name]
        return use.value.name == name and isinstance(target, types.Array) and _has_doubles(target)
    value = use.value if isinstance(use, ir.Assign) else None
    if isinstance(value, ir.Var):
        return _ends_as_float(state, use)
    if operator_of(value) in _ARITHMETIC:
        return any(_has_doubles(state.typemap[operand.name]) for operand in operands_of(value))
    return is_call_of(state.func_ir, value, float)


def _ends_as_float(state: Any, definition: Any) -> bool:
    name = definition.target.name
    others = (s for s in statements_of(state.func_ir) if s is not definition)
    uses = [statement for statement in others if any(each.name == name for each in statement.list_vars())]
    is_free = len(state.func_ir._definitions[name]) == 1 and name.partition(".")[0] not in state.locals
    return is_free and bool(uses) and all(_converts_to_float(state, use, name) for use in uses)


def _needs_a_fraction(state: Any, statement: Any, operands: list[Any]) -> bool:
    kinds = [state.typemap.get(operand.name) for operand in operands]
    if len(kinds) != 2 or not all(isinstance(kind, types.Integer) for kind in kinds) or not kinds[1].signed:
        return False
    # Numba's own library and its loops over arrays keep NumPy's types.
    if state.func_id.modname.startswith("numba.") or state.func_id.func_name.startswith("__numba"):
        return False
    exponent = guard(find_const, state.func_ir, operands[1])
    return _ends_as_float(state, statement) if exponent is None else bool(exponent < 0)


def _edit(state: Any) -> bool:
    func_ir = state.func_ir
    if state.func_id.modname == __name__:
        return False
    powers = [(block, s, operands_of(s.value)) for block, s in operations(func_ir, operator.pow)]
    if "pow" in state.func_id.code.co_names:
        powers += [(block, s, list(s.value.args)) for block, s in calls_to(func_ir, pow)]
    found = [(block, s, operands) for block, s, operands in powers if _needs_a_fraction(state, s, operands)]
    for block, statement, operands in found:
        statement.value = call_before(func_ir, block, statement, _power(), operands)
    return bool(found)


CURES = (retyping("fractional-powers", _edit),)
