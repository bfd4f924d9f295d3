"""What a typed function does with each of its numbers, for the rules that give one another type."""

import math
import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.core import ir, types

from kshim.ir.hints import Expr, State, Stmt, Type, Var
from kshim.ir.numba.callees import is_call_of, statements_of
from kshim.rules.numba.support.retyping import operands_of, operator_of

COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
STORES = ir.SetItem | ir.StaticSetItem

_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv)
_TAKE_A_DOUBLE = (float, np.float64, math.sqrt, math.exp, math.log)


def value_in(statement: Stmt) -> Any:
    """The right side of an assignment, or None."""
    return statement.value if isinstance(statement, ir.Assign) else None


def merged(value: Expr | None) -> list[Any]:
    """The variables of which a copy or a phi node passes one on."""
    if isinstance(value, ir.Expr) and value.op == "phi":
        return [each for each in value.incoming_values if isinstance(each, ir.Var)]
    return [value] if isinstance(value, ir.Var) else []


def _has_doubles(kind: Type) -> bool:
    return isinstance(kind, types.Array) and kind.dtype in (types.float64, types.complex128)


class Uses:
    def __init__(self, state: State) -> None:
        self.func_ir, self.typemap, self._declared = state.func_ir, state.typemap, state.locals
        self.readers: dict[str, list[Any]] = defaultdict(list)
        for statement in statements_of(self.func_ir):
            target = statement.target if isinstance(statement, ir.Assign) else None
            for name in {each.name for each in statement.list_vars() if each is not target}:
                self.readers[name].append(statement)

    def type(self, variable: Var) -> Any:
        return self.typemap.get(variable.name)

    def is_free(self, variable: Var) -> bool:
        """Whether its one definition alone decides a variable's type."""
        is_declared = variable.name.partition(".")[0] in self._declared
        return not is_declared and len(self.func_ir._definitions[variable.name]) == 1

    def of(self, variable: Var) -> Iterator[tuple[Any, str]]:
        """Each statement that reads a variable or a plain copy of it, with the name that it reads."""
        waiting = [variable.name]
        while waiting:
            name = waiting.pop()
            for statement in self.readers[name]:
                if isinstance(value_in(statement), ir.Var) and self.is_free(statement.target):
                    waiting.append(statement.target.name)
                else:
                    yield statement, name

    def takes_a_double(self, statement: Stmt, name: str) -> bool:
        """Whether a statement makes a float64 of a 64-bit integer before it does anything else with it."""
        if isinstance(statement, STORES):
            is_index = isinstance(statement, ir.SetItem) and statement.index.name == name
            return not is_index and _has_doubles(self.type(statement.target))
        value = value_in(statement)
        if operator_of(value) in (*_ARITHMETIC, *COMPARISONS):
            kinds = list(map(self.type, operands_of(value)))
            if operator_of(value) is operator.truediv and all(isinstance(k, types.Integer) for k in kinds):
                return True
            return any(isinstance(kind, types.Float) or _has_doubles(kind) for kind in kinds)
        if merged(value):
            return bool(self.type(statement.target) == types.float64)
        return is_call_of(self.func_ir, value, *_TAKE_A_DOUBLE)
