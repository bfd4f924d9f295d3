"""A statement does not move past a parallel loop that shares memory with it.

Trigger: to bring loops together for fusion, Numba swaps a loop with the statement next to it, and one of
the two writes memory that the other uses. Numba misses most views, and writes by calls and operators.

Before::

    x = a[0]                   # written after the loop
    for i in prange(n):
        fill(a, i)

After::

    for i in prange(n):
        fill(a, i)
    x = a[0]

The rule only keeps the order of the source. Statements that touch no memory, such as views, still move.

To avoid it: Compile with `parallel={"fusion": False}`.
"""

from contextvars import ContextVar
from functools import cached_property
from typing import Any

from kshim.core import journal
from kshim.ir.hints import Blocks, Func, FuncIR, Stmt, TypeMap
from kshim.rules.wrapping import around, holding

ID = "safe-loop-reordering"
GROUP = "miscompilation"


class _Reordering:
    """Swaps change no statement, so what is learnt holds until Numba has finished swapping."""

    def __init__(self, func_ir: FuncIR, typemap: TypeMap) -> None:
        self.func_ir, self.typemap = func_ir, typemap
        self.touches: dict[int, Any] = {}

    @cached_property
    def code(self) -> Any:
        from kshim.ir.numba.reading import read_code

        return read_code(self.func_ir.blocks, self.typemap)

    @cached_property
    def aliases(self) -> Any:
        from kshim.ir.numba.aliasing import Aliases

        return Aliases(self.code)

    def touched_by(self, statement: Stmt) -> Any:
        if id(statement) not in self.touches:
            from kshim.ir.numba import code, effects

            self.touches[id(statement)] = effects.touches(self.code, code.flatten([statement]))
        return self.touches[id(statement)]

    def conflict(self, loop: Stmt, statement: Stmt) -> bool:
        if not self.touched_by(statement):
            return False
        from kshim.ir.numba import effects

        return effects.conflict(self.aliases, self.touched_by(statement), self.touched_by(loop)) is not None


_reordering: ContextVar[_Reordering | None] = ContextVar("reordering", default=None)


def _maximize_fusion(
    func_ir: FuncIR, blocks: Blocks, typemap: TypeMap, *args: object, original: Func, **kwargs: object
) -> None:
    with holding(_reordering, _Reordering(func_ir, typemap)):
        original(func_ir, blocks, typemap, *args, **kwargs)


def _can_reorder(stmt: Stmt, next_stmt: Stmt, *args: object, original: Func) -> bool:
    if not original(stmt, next_stmt, *args):
        return False
    reordering = _reordering.get()
    if reordering and reordering.conflict(stmt, next_stmt):
        journal.fired(
            ID,
            f"line {next_stmt.loc.line} stays on its side of the loop of line {stmt.loc.line}",
            at=next_stmt.loc,
        )
        return False
    return True


CURES = (
    around("numba.parfors.parfor:maximize_fusion", _maximize_fusion),
    around("numba.parfors.parfor:_can_reorder_stmts", _can_reorder),
)
