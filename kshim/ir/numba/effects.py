"""The memory that a statement reads and writes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from numba.core import types

from kshim.ir.hints import Expr, Stmt
from kshim.ir.numba import calls, kinds, nodes
from kshim.ir.numba.aliasing import ANYWHERE, Aliases, Overlap
from kshim.ir.numba.code import Code, index_of

_NO_MEMORY = {
    *("build_tuple", "build_list", "build_set", "build_map", "cast", "phi", "pair_first", "pair_second"),
    *("getiter", "make_function", "null", "undef"),
}


@dataclass(frozen=True)
class Touch:
    """A read or write through a variable: at one index if it has one, and of all it holds if `deep`."""

    name: str
    write: bool = False
    index: str | None = None
    deep: bool = False


def touches(code: Code, statements: Iterable[Stmt]) -> list[Touch]:
    """What these statements touch themselves; pass `flatten(...)` to include loop bodies."""
    return [touch for s in statements for touch in _touches(code, s) if code.holds_memory(touch.name)]


def overlap(aliases: Aliases, first: Touch, second: Touch) -> Overlap:
    return aliases.overlap(first.name, second.name, (first.deep, second.deep))


def conflict(aliases: Aliases, firsts: Iterable[Touch], seconds: list[Touch]) -> tuple[Touch, Touch] | None:
    """Two touches whose order may matter."""
    for first in firsts:
        for second in seconds:
            if (first.write or second.write) and overlap(aliases, first, second) is not Overlap.NONE:
                return first, second
    return None


def written_sites(aliases: Aliases, statements: Iterable[Stmt]) -> set[str]:
    writes = [touch for touch in touches(aliases.code, statements) if touch.write]
    return {site for t in writes for site in (aliases.reach(t.name) if t.deep else aliases.sites(t.name))}


def _touches(code: Code, statement: Stmt) -> Iterator[Touch]:
    if call := calls.describe(code, statement):
        yield from (Touch(name, deep=True) for name in call.reads)
        for name in call.writes:
            yield Touch(name, True, deep=not call.known or kinds.is_a(code.type(name), types.BaseTuple))
        if call.anywhere:
            yield Touch(ANYWHERE, True, deep=True)
    elif isinstance(statement, nodes.Store):
        index = index_of(statement)
        yield Touch(statement.target.name, True, index.name if index else None)
        yield from (Touch(var.name, deep=True) for var in (statement.value, index) if var)
    elif isinstance(statement, nodes.Change):
        yield Touch(statement.target.name, True)
        yield from (
            Touch(var.name, deep=True) for var in statement.list_vars() if var is not statement.target
        )
    elif isinstance(statement, nodes.Print):
        yield from (Touch(var.name, deep=True) for var in statement.list_vars())
    elif isinstance(statement, nodes.Assign) and isinstance(statement.value, nodes.Expr):
        yield from _expression_touches(code, statement.value, statement.target.name)


def _expression_touches(code: Code, value: Expr, target: str) -> Iterator[Touch]:
    if value.op in ("getitem", "static_getitem"):
        base, index = value.value.name, index_of(value)
        is_view = code.is_array(base) and code.holds_memory(target) and not code.selects_copy(value)
        if not is_view and not kinds.is_a(code.type(base), types.BaseTuple):
            yield Touch(base, index=index.name if index else None)
        if index:
            yield Touch(index.name, deep=True)
    elif value.op == "getattr":
        if not kinds.is_a(code.type(value.value.name), (types.Array, types.BaseTuple)):
            yield Touch(value.value.name)
    elif value.op not in _NO_MEMORY:
        yield from (Touch(var.name, deep=True) for var in value.list_vars())
        if value.op == "inplace_binop":
            yield Touch(value.lhs.name, True)
