"""An integer to a negative power is a fraction.

Numba types the power of two integers as an integer, and so gives 0 for `10 ** -k`.

Before::

    total += 2 ** k

After::

    total += 2.0 ** k if k < 0 else float(2 ** k)

This covers a power that only goes into arithmetic with floats, into `float()` or into an array of doubles.
There every variable keeps its type, and a power that was right has the same bits. Any other power must stay
an integer, and is still 0.

To avoid it: Make the base a float: `10.0 ** n`.
"""

import operator
from functools import cache
from typing import Any

from numba.core import types

from kshim.core.cures import Pass
from kshim.ir.hints import State, Var
from kshim.ir.numba.callees import calls_to
from kshim.rules.numba.support.retyping import INFERENCE, call_before, operands_of, operations
from kshim.rules.numba.support.uses import Uses

ID = "fractional-powers"
GROUP = "conformance"
AFTER = {"signed-int-differences": "a difference may be the exponent, and must have its sign"}


@cache
def _power() -> Any:
    from kshim.rules.numba.support.jitable import jitable

    def power(base: Any, exponent: Any) -> Any:
        return float(base) ** float(exponent) if exponent < 0 and base != 0 else float(base**exponent)

    return jitable(power)


def _may_be_a_fraction(state: State, operands: list[Var]) -> bool:
    kinds = [state.typemap.get(operand.name) for operand in operands]
    if len(kinds) != 2 or not all(isinstance(kind, types.Integer) for kind in kinds):
        return False
    return bool(kinds[1].signed and getattr(kinds[1], "literal_value", -1) < 0)


def _ends_as_a_float(uses: Uses, power: Var) -> bool:
    found = list(uses.of(power))
    return uses.is_free(power) and bool(found) and all(uses.takes_a_double(*use) for use in found)


def _edit(state: State) -> bool:
    func_ir, function = state.func_ir, state.func_id
    # Numba's own library and its loops over arrays keep NumPy's types.
    if function.modname.startswith(("numba.", __name__)) or function.func_name.startswith("__numba"):
        return False
    powers = [(block, s, operands_of(s.value)) for block, s in operations(func_ir, operator.pow)]
    if "pow" in function.code.co_names:
        powers += [(block, s, list(s.value.args)) for block, s in calls_to(func_ir, pow)]
    found = [each for each in powers if _may_be_a_fraction(state, each[2])]
    if found:
        uses = Uses(state)
        found = [each for each in found if _ends_as_a_float(uses, each[1].target)]
    for block, statement, operands in found:
        statement.value = call_before(func_ir, block, statement, _power(), operands)
    return bool(found)


CURES = (Pass(INFERENCE, _edit, "after", retypes=True),)
