"""Where a kernel's values come from. It is not in SSA form, so a name may have many definitions."""

import operator
from collections import Counter
from collections.abc import Iterator
from itertools import product
from numbers import Integral
from typing import Any

from numba.core import ir, types

from kshim.ir.hints import Blocks, Stmt, TypeMap, Var
from kshim.ir.numba.code import expression

SUBSCRIPTS = ("getitem", "static_getitem")
_ITERATION = ("getiter", "iternext", "exhaust_iter")
_MOST_VALUES = 32
_ARITHMETIC = {
    operator.neg: operator.neg,
    operator.add: operator.add,
    operator.iadd: operator.add,
    operator.sub: operator.sub,
    operator.isub: operator.sub,
    operator.mul: operator.mul,
    operator.imul: operator.mul,
}

Values = set[Any]
"""The constants that something may be. None among them stands for a value that is not known."""


class Flow:
    def __init__(self, blocks: Blocks, typemap: TypeMap) -> None:
        self.typemap = typemap
        self._bodies = {label: list(block.body) for label, block in blocks.items()}
        self._known: dict[int, Values] = {}
        self._entry = min(blocks)
        self._place = {id(s): (k, at) for k, body in self._bodies.items() for at, s in enumerate(body)}
        self._before = {
            label: [k for k, body in self._bodies.items() if label in body[-1].get_targets()]
            for label in blocks
        }
        counts = Counter(s.target.name for block in blocks.values() for s in block.find_insts(ir.Assign))
        # A name that is assigned once has two values if it is also an argument.
        self.reassigned = {name for name, n in counts.items() if n > 1 or f"arg.{name}" in typemap}

    def _definitions(self, name: str, user: Stmt) -> Iterator[Any]:
        pending, seen = [self._place[id(user)]], set()
        while pending:
            label, end = pending.pop()
            earlier = reversed(self._bodies[label][:end])
            if found := next(
                (s for s in earlier if isinstance(s, ir.Assign) and s.target.name == name), None
            ):
                yield found
                continue
            if label == self._entry:
                yield name
            pending += [(k, len(self._bodies[k])) for k in self._before[label] if k not in seen]
            seen.update(self._before[label])

    def sources(self, variable: Var, user: Stmt, path: tuple[int, ...] = ()) -> list[Any]:
        """The assignments that make a value, through copies and tuples. An argument is given by name."""
        found, seen, pending = [], set(path), [(variable, user)]
        while pending:
            variable, user = pending.pop()
            for each in self._definitions(variable.name, user):
                if isinstance(each, str):
                    found.append(each)
                elif id(each) not in seen:
                    seen.add(id(each))
                    copied = self._copied(each, (*path, id(each)))
                    pending += copied
                    found += [] if copied else [each]
        return found

    def _copied(self, statement: Stmt, path: tuple[int, ...]) -> list[tuple[Any, Any]]:
        """The variables that an assignment only hands on, each with the statement that reads it."""
        if isinstance(statement.value, ir.Var):
            return [(statement.value, statement)]
        if step := expression(statement, *_ITERATION):
            is_of_array = isinstance(self.typemap.get(step.value.name), types.Array)
            return [] if is_of_array else [(step.value, statement)]
        pick = expression(statement, "pair_first", *SUBSCRIPTS)
        if not pick or isinstance(self.typemap.get(statement.target.name), types.BaseTuple):
            return []
        holders = self.sources(pick.value, statement, path)
        if not all(expression(each, "build_tuple") for each in holders):
            return []
        place = self._place_picked(statement)
        return [
            (item, each)
            for each in holders
            for at, item in enumerate(each.value.items)
            if place in (None, at, at - len(each.value.items))
        ]

    def _place_picked(self, statement: Stmt) -> Any:
        pick = statement.value
        if pick.op != "getitem":
            return _constant(pick.index) if pick.op == "static_getitem" else None
        first, *others = self._definitions(pick.index.name, statement)
        value = getattr(first, "value", None)
        return _constant(value.value) if isinstance(value, ir.Const) and not others else None

    def index(self, read: Stmt) -> Values:
        if read.value.op == "static_getitem":
            return {_constant(read.value.index)}
        return self._values(read.value.index, read)

    def _values(self, variable: Var, user: Stmt) -> Values:
        found: Values = set()
        for each in self.sources(variable, user):
            if not isinstance(each, str) and id(each) not in self._known:
                # A value that depends on itself stays unknown.
                self._known[id(each)] = {None}
                self._known[id(each)] = self._made(each)
            found |= self._known.get(id(each), {None})
        return found if len(found) <= _MOST_VALUES else {None}

    def _made(self, statement: Stmt) -> Values:
        value = statement.value
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return {_constant(value.value)}
        if expression(statement, "build_tuple"):
            return set(product(*(self._values(item, statement) for item in value.items)))
        if expression(statement, "unary", "binop", "inplace_binop") and value.fn in _ARITHMETIC:
            operands = [value.value] if value.op == "unary" else [value.lhs, value.rhs]
            choices = product(*(self._values(each, statement) for each in operands))
            apply: Any = _ARITHMETIC[value.fn]
            return {apply(*each) if all(isinstance(x, int) for x in each) else None for each in choices}
        return {None}


def _constant(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_constant, value))
    return int(value) if isinstance(value, Integral) else None
