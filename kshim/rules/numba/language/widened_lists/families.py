"""Group the lists of integers that may be one another, and find what a function does with their items."""

import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import ir, types

from kshim.ir.graphs import postorder
from kshim.ir.hints import Stmt, Type, Var
from kshim.ir.numba.callees import is_call_of, statements_of
from kshim.rules.numba.support.retyping import operands_of, operator_of
from kshim.rules.numba.support.uses import COMPARISONS, STORES, Uses, merged, value_in

_LARGEST_STEP = 2**10
"""A count in such steps would need years to pass what a float holds exactly."""
_READS = ("getitem", "static_getitem", "pair_first")
_PASSES_ON = (*_READS, "getiter", "iternext", "pair_second", "exhaust_iter")
_HOLDERS = ("container", "source_type", "first_type", "this", "type")
"""The attributes by which the types of iterators, pairs, methods and optional values lead to another."""


def _leads_to_a_list(kind: Type) -> bool:
    if isinstance(kind, types.List):
        return isinstance(kind.dtype, types.Integer) or _leads_to_a_list(kind.dtype)
    parts = kind if isinstance(kind, types.BaseTuple) else [vars(kind).get(name) for name in _HOLDERS]
    return any(_leads_to_a_list(part) for part in parts if isinstance(part, types.Type))


class Family:
    """Lists, their rows and their iterators, as far as statements tie them together."""

    def __init__(self, uses: Uses, names: set[str], statements: list[Stmt]) -> None:
        self._uses, self._names, self.statements = uses, names, statements
        self.fillers = [each for each in statements if self._items_put_by(each) is not None]
        """The displays and the calls of `append`."""
        reads = (each.target for each in statements if getattr(value_in(each), "op", None) in _READS)
        self._items = [each for each in reads if isinstance(uses.type(each), types.Integer)]

    def can_hold_floats(self) -> bool:
        """Whether the function would give the same types and right values if the lists were of floats."""
        counts, waiting = set[str](), list(self._items)
        while waiting:
            item = waiting.pop()
            if not self._uses.is_free(item):
                return False
            counts.add(item.name)
            for statement, name in self._uses.of(item):
                counts.add(name)
                if self._has_small_operand(statement, operator.add, operator.sub):
                    waiting.append(statement.target)
                elif not self._takes_a_float(statement, name):
                    return False
        return bool(self.fillers) and all(self._is_plain(each, counts) for each in self.statements)

    def may_mean_to_truncate(self) -> bool:
        """Whether an item goes where only an integer makes sense, or into a function that may round it."""
        if any(map(self._may_convert_the_list, self.statements)):
            return True
        for statement, name in (use for item in self._items for use in self._uses.of(item)):
            if isinstance(statement, STORES):
                is_whole = not self._is_stored_again(statement, name)
            else:
                value = value_in(statement)
                is_whole = (
                    getattr(value, "op", None) in ("call", "getitem")
                    or operator_of(value) is operator.floordiv
                )
            if is_whole and not self._uses.takes_a_double(statement, name):
                return True
        return False

    def _may_convert_the_list(self, statement: Stmt) -> bool:
        uses, value = self._uses, value_in(statement)
        if isinstance(statement, STORES):
            return statement.target.name not in self._names
        if getattr(value, "op", None) != "call" or value.func.name in self._names:
            return False
        if is_call_of(uses.func_ir, value, np.array, np.asarray) and len(value.list_vars()) == 2:
            return not all(
                getattr(value_in(each), "op", None) == "cast" for each, _ in uses.of(statement.target)
            )
        return not is_call_of(uses.func_ir, value, len, sum, min, max, enumerate)

    def _items_put_by(self, statement: Stmt) -> Any:
        value = value_in(statement)
        if getattr(value, "op", None) == "build_list":
            return value.items
        is_method = getattr(value, "op", None) == "call" and value.func.name in self._names
        return value.args if is_method and self._uses.type(value.func).typing_key == "list.append" else None

    def _is_small(self, variable: Var) -> bool:
        kind = self._uses.type(variable)
        return isinstance(kind, types.IntegerLiteral) and abs(kind.literal_value) <= _LARGEST_STEP

    def _has_small_operand(self, statement: Stmt, *operators: Any) -> bool:
        value = value_in(statement)
        return operator_of(value) in operators and any(map(self._is_small, operands_of(value)))

    def _is_stored_again(self, statement: Stmt, name: str) -> bool:
        is_index = isinstance(statement, ir.SetItem) and statement.index.name == name
        return isinstance(statement, STORES) and statement.target.name in self._names and not is_index

    def _takes_a_float(self, statement: Stmt, name: str) -> bool:
        return (
            self._uses.takes_a_double(statement, name)
            or self._has_small_operand(statement, *COMPARISONS)
            or self._is_stored_again(statement, name)
            or is_call_of(self._uses.func_ir, value_in(statement), int)
        )

    def _is_plain(self, statement: Stmt, counts: set[str]) -> bool:
        """Whether it neither hands a list out, nor brings in one or an integer that a float may not hold."""
        uses, value = self._uses, value_in(statement)
        if isinstance(statement, STORES):
            item = statement.value
            is_known = item.name in counts or item.name in self._names or self._is_small(item)
            return statement.target.name in self._names and (
                is_known or isinstance(uses.type(item), types.Float)
            )
        if value is None or not uses.is_free(statement.target):
            return False
        if (items := self._items_put_by(statement)) is not None:
            return all(each.name in self._names or self._is_small(each) for each in items)
        if getattr(value, "op", None) == "getattr":
            return bool(value.attr == "append")
        if getattr(value, "op", None) in _PASSES_ON:
            return value.value.name in self._names
        return (
            bool(merged(value)) or operator_of(value) is operator.mul or is_call_of(uses.func_ir, value, len)
        )


def families(uses: Uses) -> Iterator[Family]:
    names = {name for name, kind in uses.typemap.items() if _leads_to_a_list(kind)}
    ties, mentions = defaultdict[str, list[str]](list), defaultdict[str, list[Any]](list)
    for statement in statements_of(uses.func_ir):
        if own := [each.name for each in statement.list_vars() if each.name in names]:
            mentions[own[0]].append(statement)
            for name in own:
                ties[name].append(own[0])
                ties[own[0]].append(name)
    seen: set[str] = set()
    for members in filter(None, (postorder([name], ties, seen) for name in list(ties))):
        yield Family(uses, set(members), [statement for name in members for statement in mentions[name]])
