"""What hoisting a statement out of a parallel loop would change."""

import operator
from functools import cached_property
from typing import Any

import numpy as np
from numba.core import config, ir, targetconfig, types
from numba.core.unsafe.eh import mark_try_block

from kshim.ir.hints import Blocks, Stmt, TypeMap
from kshim.ir.numba import calls, effects, kinds
from kshim.ir.numba.aliasing import Aliases
from kshim.ir.numba.code import Liveness, expression, flatten, index_of, reachable
from kshim.ir.numba.reading import read_code

_HARMLESS = (types.Integer, types.Float, types.Boolean, types.NoneType, types.Function)


def _checks_bounds() -> bool:
    flags = targetconfig.ConfigStack.top_or_none()
    return bool(config.BOUNDSCHECK or (flags and flags.boundscheck))


class Body:
    """A loop body, closed by a jump to its start, as it was before anything was hoisted."""

    def __init__(self, blocks: Blocks, typemap: TypeMap) -> None:
        self.code = read_code({label: block.copy() for label, block in blocks.items()}, typemap)
        self.invariant: set[int] = set()
        """The statements that a thread runs only once, by their `id`."""
        self.waiting: set[int] = set()
        """Those of them that stay in their place."""
        self._homes = {id(s): label for label, block in blocks.items() for s in flatten(block.body)}
        self._skippable: dict[int, bool] = {}

    @cached_property
    def aliases(self) -> Any:
        return Aliases(self.code)

    @cached_property
    def written(self) -> set[str]:
        return effects.written_sites(self.aliases, self.code.statements)

    @cached_property
    def live(self) -> Any:
        return Liveness(self.code.blocks).before

    @cached_property
    def _has_handler(self) -> bool:
        named = (s.value for s in self.code.statements if isinstance(s, ir.Assign))
        return any(isinstance(value, ir.Global) and value.value is mark_try_block for value in named)

    def objection(self, statement: Stmt) -> str:
        if not self.invariant.issuperset(self._inputs(statement)):
            return "the loop assigns a variable that it uses"
        for touch in effects.touches(self.code, [statement]):
            if self.aliases.reach(touch.name) & self.written:
                return "the loop changes memory that it uses"
        return self._sharing(statement) if self.code.holds_memory(statement.target.name) else ""

    def must_wait(self, statement: Stmt) -> bool:
        """Whether it could raise an error ahead of the loop that the loop itself would avoid or catch."""
        if self.waiting.intersection(self._inputs(statement)):
            return True
        return self._may_raise(statement) and (self._has_handler or self._can_be_skipped(statement))

    def _inputs(self, statement: Stmt) -> list[int]:
        """The `id` of each assignment in the loop to a variable that the statement reads."""
        names = (var.name for var in statement.list_vars() if var is not statement.target)
        return [id(other) for name in names for other in self.code.definitions.get(name, ())]

    def _may_raise(self, statement: Stmt) -> bool:
        code, value = self.code, statement.value
        if not isinstance(value, ir.Expr) or value.op in ("build_tuple", "pair_first", "pair_second"):
            return False
        operands = [code.typemap.get(var.name) for var in value.list_vars()]
        if any(kinds.is_a(kind, types.Optional) for kind in operands):
            return True
        if value.op == "getattr":
            return calls.describe(code, statement) is not None
        if value.op in ("getitem", "static_getitem"):
            if kinds.is_a(operands[0], types.BaseTuple):
                return value.op == "getitem"
            return not code.is_array(value.value.name) or _checks_bounds() or not self._is_plain_index(value)
        if value.op == "exhaust_iter":
            return not kinds.is_a(operands[0], types.BaseTuple)
        # In a parallel loop, real numbers are divided as NumPy divides them.
        is_power = value._kws.get("fn") in (operator.pow, operator.ipow)
        if is_power and not kinds.is_a(code.type(statement.target.name), types.Float):
            return True
        return code.holds_memory(statement.target.name) or not all(kinds.is_a(k, _HARMLESS) for k in operands)

    def _is_plain_index(self, load: Any) -> bool:
        """A mask may have the wrong length, and a slice's step may be zero."""
        index = index_of(load)
        kind: Any = self.code.type(index.name) if index else None
        parts = kind if kinds.is_a(kind, types.BaseTuple) else [kind]
        return not self.code.selects_copy(load) and not any(getattr(p, "has_step", False) for p in parts)

    def _can_be_skipped(self, statement: Stmt) -> bool:
        blocks, home, first = self.code.blocks, self._homes[id(statement)], min(self.code.blocks)
        if home not in self._skippable:
            self._skippable[home] = home != first and first in reachable(blocks, first, avoiding=home)
        return self._skippable[home]

    def _sharing(self, statement: Stmt) -> str:
        """Why every iteration cannot have the same object."""
        site = self.aliases.made_by.get(id(statement))
        if site is None or expression(statement, "build_tuple"):
            return ""
        if len(self.code.definitions[statement.target.name]) > 1:
            return "its variable is assigned again"
        if site in self.aliases.visible_outside():
            return "its result outlives the iteration"
        if site not in self.written:
            return ""
        call = expression(statement, "call")
        if not call or self.code.global_value(call.func.name) is not np.empty:
            return "the loop changes its result"
        in_use = any(site in self.aliases.reach(name) for name in self.live[id(statement)])
        return "its last result is still in use" if in_use else ""
