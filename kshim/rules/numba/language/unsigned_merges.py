"""A variable that starts as a small constant and may then get a `uint64` keeps all 64 bits.

Numba takes the constant for an `int64`, and the only type that it has for both is `float64`.

Before::

    best = 0                        # a float, from here on
    if found: best = hashes[i]

After::

    best = np.uint64(0)
    if found: best = hashes[i]

This covers a variable that is only compared, converted or stored in an array. One that takes part in
arithmetic stays a float, since it could wrap round as a `uint64`. So does one that is returned as it is.
"""

import operator
from collections import defaultdict
from typing import Any

import numpy as np
from numba.core import ir, types

from kshim.ir.numba.callees import is_call_of, statements_of
from kshim.rules.numba.support.retyping import operator_of, retyping

_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)


def _merged(statement: Any) -> list[str]:
    """The variables that an assignment passes on as they are."""
    value = statement.value
    if getattr(value, "op", None) == "phi":
        return [each.name for each in value.incoming_values if isinstance(each, ir.Var)]
    return [value.name] if isinstance(value, ir.Var) else []


def _is_harmless(state: Any, statement: Any, names: set[str]) -> bool:
    """Whether a statement that reads these variables does with a `uint64` what it did with a float."""
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        return isinstance(state.typemap[statement.target.name], types.Array)
    if not isinstance(statement, ir.Assign):
        return False
    value = statement.value
    op = getattr(value, "op", None)
    if op == "call":
        is_conversion = isinstance(state.typemap[value.func.name], types.NumberClass)
        return is_conversion or is_call_of(state.func_ir, value, bool, float, int)
    return statement.target.name in names or operator_of(value) in _COMPARISONS


def _readers(func_ir: Any, names: set[str]) -> list[Any]:
    def reads(statement: Any) -> bool:
        used = statement.list_vars()
        is_assignment = isinstance(statement, ir.Assign)
        return any(each.name in names for each in used if not (is_assignment and each is statement.target))

    return list(filter(reads, statements_of(func_ir)))


def _groups(assignments: list[Any], typemap: Any) -> list[set[str]]:
    """The variables that hand values to one another, apart from those that already are `uint64`."""
    group_of: dict[str, set[str]] = defaultdict(set)
    for statement in assignments:
        names = {statement.target.name, *_merged(statement)}
        group = set().union(*({name} | group_of[name] for name in names if typemap.get(name) != types.uint64))
        group_of.update(dict.fromkeys(group, group))
    return list({id(group): group for group in group_of.values()}.values())


def _is_small_constant(value: Any) -> bool:
    is_constant = isinstance(value, ir.Const | ir.Global | ir.FreeVar)
    return is_constant and type(value.value) is int and 0 <= value.value < 2**63


def _edit(state: Any) -> bool:
    typemap, changed = state.typemap, False
    if types.uint64.name not in {kind.name for kind in typemap.values()}:
        return False
    assignments = [each for each in statements_of(state.func_ir) if isinstance(each, ir.Assign)]
    merges = [each for each in assignments if _merged(each)]
    if not any(typemap.get(each.target.name) == types.float64 for each in merges):
        return False
    for names in _groups(merges, typemap):
        sources = [each for each in assignments if each.target.name in names and not _merged(each)]
        if (
            any(typemap.get(name) == types.float64 for name in names)
            and sources
            and all(_is_small_constant(each.value) for each in sources)
            and not any(name.partition(".")[0] in state.locals for name in names)
            and all(_is_harmless(state, each, names) for each in _readers(state.func_ir, names))
        ):
            for each in sources:
                each.value = ir.Const(np.uint64(each.value.value), each.loc)
            changed = True
    return changed


CURES = (retyping("unsigned-merges", _edit),)
