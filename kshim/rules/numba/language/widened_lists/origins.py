"""Which lists a variable may hold, and what the function does to each."""

import operator
from collections.abc import Iterator
from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import build_definitions

from kshim.ir.numba import kinds
from kshim.ir.numba.callees import is_call_of, statements_of, value_of
from kshim.rules.numba.support.retyping import operator_of

_TAKES_AN_ITEM = ("getitem", "static_getitem", "pair_first")
_PASSES_ON = ("getiter", "iternext", "exhaust_iter", "cast")
_ADDS_NOTHING = ("append", "clear", "copy", "count", "index", "pop", "remove", "reverse", "sort")
"""Methods that put no item in a list. Those of `append` are known from `fillers`."""


def op_of(value: Any) -> str | None:
    return value.op if isinstance(value, ir.Expr) else None


def items_of(filler: Any) -> Any:
    return filler.items if filler.op == "build_list" else filler.args


class Origins:
    """A list is known by the expression that makes it."""

    def __init__(self, func_ir: Any, typemap: Any) -> None:
        self.func_ir, self.typemap = func_ir, typemap
        self.definitions = build_definitions(func_ir.blocks)
        self.calls = [call for block in func_ir.blocks.values() for call in block.find_exprs("call")]

    def of(self, variable: Any, seen: frozenset[str] = frozenset()) -> Iterator[Any]:
        """An iterator stands for the list that it goes through."""
        if not isinstance(variable, ir.Var) or variable.name in seen:
            return
        seen |= {variable.name}
        for value in self.definitions.get(variable.name, ()):
            op = op_of(value)
            if op in _TAKES_AN_ITEM and self._holds_rows(value.value, variable):
                fillers = (step for outer in self.of(value.value, seen) for step in self.fillers(outer))
                sources = [row for step in fillers for row in items_of(step)] or None
            elif op in _TAKES_AN_ITEM or op in _PASSES_ON:
                sources = [value.value]
            elif op == "phi" or isinstance(value, ir.Var):
                sources = value.incoming_values if op else [value]
            elif is_call_of(self.func_ir, value, enumerate):
                sources = value.args[:1]
            elif op == "binop" and operator_of(value) is operator.mul:
                sources = [each for each in value.list_vars() if self._is_list(each)]
            else:
                sources = None
            if sources is None:
                yield value
            for source in sources or ():
                yield from self.of(source, seen)

    def _is_list(self, variable: Any) -> bool:
        return isinstance(self.typemap[variable.name], types.List)

    def _holds_rows(self, whole: Any, part: Any) -> bool:
        """Whether `part` is a row of `whole`, and not a slice of it or a pair that `enumerate` has made."""
        return self._is_list(part) and self.typemap[whole.name] != self.typemap[part.name]

    def fillers(self, made: Any) -> Iterator[Any]:
        """The display that makes a list, and the calls that append to it."""
        yield from [made] if op_of(made) == "build_list" else []
        for call in self.calls:
            for method in self.definitions.get(call.func.name, ()):
                is_append = op_of(method) == "getattr" and method.attr == "append"
                if is_append and any(each is made for each in self.of(method.value)):
                    yield call

    def appended_to(self) -> Iterator[Any]:
        """The variables of lists of integers whose `append` the function uses."""
        for block in self.func_ir.blocks.values():
            for method in block.find_exprs("getattr"):
                items = self.typemap[method.value.name].dtype if self._is_list(method.value) else None
                if method.attr == "append" and isinstance(items, types.Integer):
                    yield method.value

    def filled_unseen(self) -> Iterator[Any]:
        """The lists that may get items in another way than by a subscript or `append`, and their rows."""
        for statement in statements_of(self.func_ir):
            for variable in self._given_away(statement):
                for made in self.of(variable):
                    yield made
                    yield from (
                        row for step in self.fillers(made) for v in items_of(step) for row in self.of(v)
                    )

    def _given_away(self, statement: Any) -> list[Any]:
        value: Any = statement.value if isinstance(statement, ir.Assign) else None
        if op_of(value) == "getattr":
            return [value.value] if self._is_list(value.value) and value.attr not in _ADDS_NOTHING else []
        if op_of(value) == "call":
            is_method = isinstance(self.typemap[value.func.name], types.BoundFunction)
            callee = value_of(self.func_ir, value.func)
            is_library = callee is not None and kinds.package_of(callee) in kinds.LIBRARIES
            is_known = self._is_list_method(value.func) if is_method else is_library
            return [] if is_known else list(filter(self._is_list, value.list_vars()))
        return list(filter(self._is_list, value.list_vars())) if operator_of(value) is operator.add else []

    def _is_list_method(self, method: Any) -> bool:
        return isinstance(self.typemap[method.name].this, types.List)
