"""A list that starts as `[0] * n` can be given a float by a subscript.

Numba makes a list of floats if one is appended, but truncates one that is assigned to an item.

Before::

    totals = [0] * n
    totals[i] += 0.5        # stays 0

After::

    totals = [0.0] * n
    totals[i] += 0.5

This covers a list that the function fills with one small constant, also as a row of a list of lists. One that
holds or gets other integers is left alone, since a float may not hold them exactly.
"""

import operator
from collections.abc import Iterator
from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import build_definitions, find_const, guard

from kshim.ir.numba.callees import define_before
from kshim.rules.numba.support.retyping import operator_of, retyping

_LARGEST_EXACT = 2**53


class _Origins:
    """The expressions that make the lists which a variable may hold."""

    def __init__(self, func_ir: Any, typemap: Any) -> None:
        self.definitions, self.typemap = build_definitions(func_ir.blocks), typemap
        self.calls = [call for block in func_ir.blocks.values() for call in block.find_exprs("call")]

    def of(self, variable: Any, seen: frozenset[str] = frozenset()) -> Iterator[Any]:
        if not isinstance(variable, ir.Var) or variable.name in seen:
            return
        seen |= {variable.name}
        for value in self.definitions.get(variable.name, ()):
            op = getattr(value, "op", None)
            if op in ("getitem", "static_getitem"):
                sources = [
                    row
                    for outer in self.of(value.value, seen)
                    for step in self.fillers(outer)
                    for row in _items(step)
                ]
            elif op == "phi" or isinstance(value, ir.Var):
                sources = value.incoming_values if op else [value]
            elif op == "binop" and operator_of(value) is operator.mul:
                sources = [
                    each for each in value.list_vars() if isinstance(self.typemap[each.name], types.List)
                ]
            else:
                yield value
                continue
            for source in sources:
                yield from self.of(source, seen)

    def fillers(self, made: Any) -> Iterator[Any]:
        """The display that makes a list, and the calls that append to it."""
        yield from [made] if getattr(made, "op", None) == "build_list" else []
        for call in self.calls:
            for method in self.definitions.get(call.func.name, ()):
                is_append = getattr(method, "op", None) == "getattr" and method.attr == "append"
                if is_append and any(each is made for each in self.of(method.value)):
                    yield call


def _items(filler: Any) -> Any:
    return filler.items if filler.op == "build_list" else filler.args


def _small_constant(func_ir: Any, variable: Any) -> int | None:
    value = guard(find_const, func_ir, variable)
    return value if type(value) is int and abs(value) <= _LARGEST_EXACT else None


def _stores(func_ir: Any, typemap: Any) -> Iterator[Any]:
    """Those to an item of a list of integers."""
    for statement in (each for block in func_ir.blocks.values() for each in block.body):
        kind = (
            typemap.get(statement.target.name) if type(statement) in (ir.SetItem, ir.StaticSetItem) else None
        )
        if isinstance(kind, types.List) and isinstance(kind.dtype, types.Integer):
            yield statement


def _edit(state: Any) -> bool:
    func_ir, stores = state.func_ir, list(_stores(state.func_ir, state.typemap))
    of_floats = [each for each in stores if isinstance(state.typemap[each.value.name], types.Float)]
    if not of_floats:
        return False
    origins = _Origins(func_ir, state.typemap)
    widened: dict[int, float] = {}
    others = (s for s in stores if s not in of_floats and _small_constant(func_ir, s.value) is None)
    exact = {id(made) for store in others for made in origins.of(store.target)}
    for store in of_floats:
        lists = list(origins.of(store.target))
        fillers = [filler for made in lists for filler in origins.fillers(made)]
        constants = {_small_constant(func_ir, item) for filler in fillers for item in _items(filler)}
        are_new = all(getattr(made, "op", None) == "build_list" and id(made) not in exact for made in lists)
        if are_new and len(constants) == 1 and (constant := constants.pop()) is not None:
            widened |= dict.fromkeys(map(id, fillers), float(constant))
    for block in func_ir.blocks.values():
        for statement in [each for each in block.find_insts(ir.Assign) if id(each.value) in widened]:
            filler = statement.value
            item = define_before(func_ir, block, statement, ir.Const(widened[id(filler)], statement.loc))
            filler._kws["items" if filler.op == "build_list" else "args"] = [item] * len(_items(filler))
    return bool(widened)


CURES = (retyping("widened-lists", _edit),)
