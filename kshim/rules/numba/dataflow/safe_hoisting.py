"""An array or list made in a parallel loop is hoisted out of it only if one will do for every iteration.

Trigger: Numba is about to hoist a statement out of a `prange` body, and its result is still in use when the
statement runs again (kept in another variable, a view or a container), or has contents that the body changes.
A lookup or a call that may raise also stays, if some iterations skip it.

Before::

    cur = np.empty(2)          # hoisted: prev and cur become one array
    for s in range(3):
        cur[:] = step(prev); prev = cur

After::

    for s in range(3):
        cur = np.empty(2)
        cur[:] = step(prev); prev = cur

The statement stays where it was written. Scratch arrays that die with their iteration are still hoisted.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import numpy as np
from numba.core import types

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.handover import holding

RULE = "safe-hoisting"


class _Body:
    """A loop body, closed by a jump to its start, as it was before anything was hoisted."""

    def __init__(self, blocks: Any, typemap: Any) -> None:
        from kshim.ir.numba.code import Code

        self.code = Code({label: block.copy() for label, block in blocks.items()}, typemap)

    @cached_property
    def aliases(self) -> Any:
        from kshim.ir.numba.aliasing import Aliases

        return Aliases(self.code)

    @cached_property
    def written(self) -> set[str]:
        from kshim.ir.numba import effects

        return effects.written_sites(self.aliases, self.code.statements)

    @cached_property
    def live(self) -> Any:
        from kshim.ir.numba.code import Liveness

        return Liveness(self.code.blocks).before

    def objection(self, statement: Any, hoisted: list[Any]) -> str:
        from kshim.ir.numba import effects

        gone = set(map(id, hoisted))
        inputs = [var.name for var in statement.list_vars() if var is not statement.target]
        if any(id(other) not in gone for name in inputs for other in self.code.definitions.get(name, ())):
            return "the loop assigns a variable that it uses"
        for touch in effects.touches(self.code, [statement]):
            if self.aliases.reach(touch.name) & self.written:
                return "the loop changes memory that it uses"
        if self._may_raise(statement) and self._can_be_skipped(statement):
            return "it may raise, and not every iteration runs it"
        return self._sharing(statement) if self.code.holds_memory(statement.target.name) else ""

    def _may_raise(self, statement: Any) -> bool:
        from kshim.ir.numba.code import expression

        if load := expression(statement, "getitem", "static_getitem"):
            return not isinstance(self.code.type(load.value.name), types.Array | types.BaseTuple)
        call = expression(statement, "call")
        return bool(call) and isinstance(
            self.code.type(call.func.name), types.Dispatcher | types.BoundFunction
        )

    def _can_be_skipped(self, statement: Any) -> bool:
        from kshim.ir.numba.code import reachable

        blocks = self.code.blocks
        home = next((at for at, block in blocks.items() if any(s is statement for s in block.body)), None)
        return home != min(blocks) and min(blocks) in reachable(blocks, min(blocks), avoiding=home)

    def _sharing(self, statement: Any) -> str:
        """Why every iteration cannot have the same object."""
        from kshim.ir.numba.code import expression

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


_body: ContextVar[_Body | None] = ContextVar("body", default=None)


def _wrap_loop(original: Callable[..., Any]) -> Callable[..., Any]:
    def hoist(parfor_params: Any, loop_body: Any, typemap: Any, wrapped_blocks: Any) -> Any:
        with holding(_body, _Body(wrapped_blocks, typemap)):
            return original(parfor_params, loop_body, typemap, wrapped_blocks)

    return hoist


def _wrap_statement(original: Callable[..., bool]) -> Callable[..., bool]:
    def hoist_one(
        inst: Any, dep_on_param: Any, call_table: Any, hoisted: Any, not_hoisted: Any, *args: Any
    ) -> bool:
        invariant = len(dep_on_param)
        if not original(inst, dep_on_param, call_table, hoisted, not_hoisted, *args):
            return False
        body = _body.get()
        reason = body.objection(inst, hoisted) if body else ""
        if reason:
            journal.fired(RULE, f"line {inst.loc.line} stays in its loop: {reason}")
            del dep_on_param[invariant:]
            not_hoisted.append((hoisted.pop(), reason))
        return not reason

    return hoist_one


_LOWERING = "numba.parfors.parfor_lowering"
CURES = (
    Patch(f"{_LOWERING}:hoist", ("parfor_params", "loop_body", "typemap", "wrapped_blocks"), _wrap_loop),
    Patch(
        f"{_LOWERING}:_hoist_internal",
        ("inst", "dep_on_param", "call_table", "hoisted", "not_hoisted"),
        _wrap_statement,
    ),
)
