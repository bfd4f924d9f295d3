"""A list that starts with integers can be given a float by a subscript.

Numba makes a list of floats if one is appended, but truncates one that is assigned to an item.

Before::

    totals = [0] * n
    totals[i] += 0.5        # stays 0

After::

    totals = [0.0] * n
    totals[i] += 0.5

This covers a list that the function itself makes, also as a row of a list of lists.
"""

import operator
from collections.abc import Iterator
from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import build_definitions
from numba.extending import register_jitable

from kshim.ir.numba.callees import define_before, value_of
from kshim.rules.numba.support.retyping import call_before, retyping


@register_jitable
def _as_floats(items: Any) -> Any:
    return [float(item) for item in items]


@register_jitable
def _no_floats() -> Any:
    return [0.0 for _ in range(0)]


class _Origins:
    """The expressions that make the lists which a variable may hold."""

    def __init__(self, func_ir: Any) -> None:
        self.definitions = build_definitions(func_ir.blocks)
        self.calls = [call for block in func_ir.blocks.values() for call in block.find_exprs("call")]

    def of(self, variable: Any, seen: frozenset[str] = frozenset()) -> Iterator[Any]:
        if not isinstance(variable, ir.Var) or variable.name in seen:
            return
        seen |= {variable.name}
        for value in self.definitions.get(variable.name, ()):
            op = getattr(value, "op", None)
            if op in ("getitem", "static_getitem"):
                sources = [row for outer in self.of(value.value, seen) for row in self._rows(outer)]
            elif op == "phi" or isinstance(value, ir.Var):
                sources = value.incoming_values if op else [value]
            else:
                yield value
                continue
            for source in sources:
                yield from self.of(source, seen)

    def _rows(self, outer: Any) -> Iterator[Any]:
        yield from outer.items if getattr(outer, "op", None) == "build_list" else ()
        for call in self.calls:
            for method in self.definitions.get(call.func.name, ()):
                is_append = getattr(method, "op", None) == "getattr" and method.attr == "append"
                if is_append and any(each is outer for each in self.of(method.value)):
                    yield from call.args


def _truncates(statement: Any, typemap: Any) -> bool:
    items, value = typemap.get(statement.target.name), typemap.get(statement.value.name)
    is_of_integers = isinstance(items, types.List) and isinstance(items.dtype, types.Integer)
    return is_of_integers and isinstance(value, types.Float)


def _is_new(func_ir: Any, value: Any) -> bool:
    op = getattr(value, "op", None)
    is_repeated = op == "binop" and value.fn in (operator.mul, operator.add)
    return is_repeated or op == "build_list" or (op == "call" and value_of(func_ir, value.func) is list)


def _edit(state: Any) -> bool:
    func_ir = state.func_ir
    stores = (each for block in func_ir.blocks.values() for each in block.find_insts(ir.SetItem))
    constant = (each for block in func_ir.blocks.values() for each in block.find_insts(ir.StaticSetItem))
    lists = [each.target for each in (*stores, *constant) if _truncates(each, state.typemap)]
    if not lists:
        return False
    origins = _Origins(func_ir)
    found = [list(origins.of(each)) for each in lists]
    makers = {id(value) for each in found if all(_is_new(func_ir, v) for v in each) for value in each}
    for block in func_ir.blocks.values():
        for statement in [each for each in block.find_insts(ir.Assign) if id(each.value) in makers]:
            if statement.value.op == "build_list" and not statement.value.items:
                statement.value = call_before(func_ir, block, statement, _no_floats, [])
            else:
                integers = define_before(func_ir, block, statement, statement.value)
                statement.value = call_before(func_ir, block, statement, _as_floats, [integers])
    return bool(makers)


CURES = (retyping("widened-lists", _edit),)
