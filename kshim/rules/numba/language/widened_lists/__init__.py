"""A list that starts as `[0] * n` can be given a float by a subscript.

Numba makes a list of floats if one is appended, but truncates one that is assigned to an item.

Before::

    totals = [0] * n
    totals[i] += 0.5        # stays 0

After::

    totals = [0.0] * n
    totals[i] += 0.5

This covers a list that the function fills with one small constant, also as a row of a list of lists, and that
may count in small steps. One that holds or may get other integers is left alone, since a float may not hold
them exactly.
"""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.ir_utils import find_const, get_definition, guard

from kshim.ir.numba.callees import define_before, is_call_of, statements_of
from kshim.rules.numba.support.lowerings import plain_type
from kshim.rules.numba.support.retyping import operands_of, operator_of, retyping

_LARGEST_EXACT = 2**53
_LARGEST_STEP = 2**10
"""A count in such steps would need years to pass what a float holds."""
_KEEP_INTEGERS = (operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod)


def _constant(func_ir: Any, variable: Any, largest: int = _LARGEST_EXACT) -> int | None:
    value = guard(find_const, func_ir, variable)
    return value if type(value) is int and abs(value) <= largest else None


def _stores(func_ir: Any, typemap: Any) -> Iterator[Any]:
    """Those to an item of a list of integers."""
    for statement in statements_of(func_ir):
        is_store = type(statement) in (ir.SetItem, ir.StaticSetItem)
        kind = typemap.get(statement.target.name) if is_store else None
        if isinstance(kind, types.List) and isinstance(kind.dtype, types.Integer):
            yield statement


def _has_fraction(origins: Any, variable: Any, seen: frozenset[str] = frozenset()) -> bool:
    """Whether it may have one. Numba also makes a float of signed and unsigned integers together."""
    kind = origins.typemap.get(getattr(variable, "name", None))
    if not isinstance(plain_type(kind), types.Float):
        return False

    def has_fraction(value: Any) -> bool:
        if isinstance(value, ir.Var) or getattr(value, "op", None) == "phi":
            sources = [value] if isinstance(value, ir.Var) else value.incoming_values
        elif operator_of(value) in _KEEP_INTEGERS:
            sources = operands_of(value)
        elif isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return not float(value.value).is_integer()
        else:
            return not is_call_of(origins.func_ir, value, np.floor, np.ceil, np.rint, np.trunc)
        return any(_has_fraction(origins, source, seen | {variable.name}) for source in sources)

    return variable.name not in seen and any(map(has_fraction, origins.definitions[variable.name]))


def _stays_small(origins: Any, store: Any) -> bool:
    """Whether the value is a small constant, or an item of the same list and at most a small step more."""
    func_ir, lists = origins.func_ir, set(map(id, origins.of(store.target)))

    def is_item(variable: Any) -> bool:
        value = guard(get_definition, func_ir, variable)
        is_read = getattr(value, "op", None) in ("getitem", "static_getitem")
        return is_read and set(map(id, origins.of(value.value))) == lists

    value = guard(get_definition, func_ir, store.value)
    if operator_of(value) in (operator.add, operator.sub):
        return is_item(value.lhs) and _constant(func_ir, value.rhs, _LARGEST_STEP) is not None
    return is_item(store.value) or _constant(func_ir, store.value) is not None


def _edit(state: Any) -> bool:
    func_ir, stores = state.func_ir, list(_stores(state.func_ir, state.typemap))
    if all(isinstance(state.typemap[each.value.name], types.Integer) for each in stores):
        return False
    from kshim.rules.numba.language.widened_lists.origins import Origins, items_of, op_of

    origins = Origins(func_ir, state.typemap)
    of_floats = [each for each in stores if _has_fraction(origins, each.value)]
    others = [each.target for each in stores if each not in of_floats and not _stays_small(origins, each)]
    exact = {id(made) for target in others for made in origins.of(target)}
    exact.update(map(id, origins.filled_unseen()))
    # A list of unknown origin may be a copy of any other, and would then become one of floats too.
    filled = (made for target in (*others, *origins.appended_to()) for made in origins.of(target))
    if any(op_of(made) != "build_list" and not isinstance(made, ir.Arg) for made in filled):
        return False
    widened: dict[int, float] = {}
    for store in of_floats:
        lists = list(origins.of(store.target))
        fillers = [filler for made in lists for filler in origins.fillers(made)]
        constants = {_constant(func_ir, item) for filler in fillers for item in items_of(filler)}
        are_new = all(op_of(made) == "build_list" and id(made) not in exact for made in lists)
        if are_new and len(constants) == 1 and (constant := constants.pop()) is not None:
            widened |= dict.fromkeys(map(id, fillers), float(constant))
    for block in func_ir.blocks.values():
        for statement in [each for each in block.find_insts(ir.Assign) if id(each.value) in widened]:
            filler = statement.value
            item = define_before(func_ir, block, statement, ir.Const(widened[id(filler)], statement.loc))
            filler._kws["items" if filler.op == "build_list" else "args"] = [item] * len(items_of(filler))
    return bool(widened)


CURES = (retyping("widened-lists", _edit, repeats=True),)
