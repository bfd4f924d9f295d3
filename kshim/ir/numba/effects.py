"""The memory that a statement reads and writes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from numba.core import compiler, ir, types
from numba.core.errors import NumbaError

from kshim.ir.numba import calls
from kshim.ir.numba.aliasing import Aliases, Overlap
from kshim.ir.numba.code import Code, index_of

_NO_MEMORY = {
    *("build_tuple", "build_list", "build_set", "build_map", "cast", "phi", "pair_first", "pair_second"),
    *("getiter", "make_function", "null", "undef"),
}
_written_parameters: WeakKeyDictionary[Any, frozenset[str] | None] = WeakKeyDictionary()


@dataclass(frozen=True)
class Touch:
    """A read or write through a variable: at one index if it has one, and of all it holds if `deep`."""

    name: str
    write: bool = False
    index: str | None = None
    deep: bool = False


def touches(code: Code, statements: Iterable[Any]) -> list[Touch]:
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


def written_sites(aliases: Aliases, statements: Iterable[Any]) -> set[str]:
    writes = [touch for touch in touches(aliases.code, statements) if touch.write]
    return {site for t in writes for site in (aliases.reach(t.name) if t.deep else aliases.sites(t.name))}


def _touches(code: Code, statement: Any) -> Iterator[Touch]:
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        index = index_of(statement)
        yield Touch(statement.target.name, True, index.name if index else None)
        yield from (Touch(var.name, deep=True) for var in (statement.value, index) if var)
    elif isinstance(statement, ir.SetAttr | ir.DelItem):
        yield Touch(statement.target.name, True)
    elif isinstance(statement, ir.Print):
        yield from (Touch(var.name, deep=True) for var in statement.list_vars())
    elif isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr):
        yield from _expression_touches(code, statement.value, statement.target.name)


def _expression_touches(code: Code, value: Any, target: str) -> Iterator[Touch]:
    if value.op in ("getitem", "static_getitem"):
        base, index = value.value.name, index_of(value)
        is_view = code.is_array(base) and code.holds_memory(target) and not code.selects_copy(value)
        if not is_view and not isinstance(code.type(base), types.BaseTuple):
            yield Touch(base, index=index.name if index else None)
        if index:
            yield Touch(index.name, deep=True)
    elif value.op == "getattr":
        if not isinstance(code.type(value.value.name), types.Array | types.BaseTuple):
            yield Touch(value.value.name)
    elif value.op == "call":
        call = calls.describe(code, value)
        yield from (Touch(name, deep=True) for name in call.reads)
        if any(map(code.holds_memory, call.writes)):
            yield from (Touch(name, True, deep=not call.known) for name in _call_writes(call, value))
    elif value.op not in _NO_MEMORY:
        yield from (Touch(var.name, deep=True) for var in value.list_vars())
        if value.op == "inplace_binop":
            yield Touch(value.lhs.name, True)


def _call_writes(call: calls.Call, value: Any) -> Iterable[str]:
    arguments = None if call.known else calls.bound_arguments(call.function, value)
    written = _parameters_written_by(call.function.py_func) if arguments else None
    if arguments is None or written is None:
        return call.writes
    return [name for parameter, name in arguments.items() if parameter in written]


def _parameters_written_by(function: Any) -> frozenset[str] | None:
    """Read from a jitted helper's own code, so that one that only reads holds nothing back."""
    if function not in _written_parameters:
        # A recursive call finds this entry, and counts as unknown.
        _written_parameters[function] = None
        try:
            func_ir = compiler.run_frontend(function)
        except NumbaError:
            return None
        aliases = Aliases(Code(func_ir.blocks))
        sites = written_sites(aliases, aliases.code.statements)
        _written_parameters[function] = frozenset(n for n in func_ir.arg_names if f"outside {n}" in sites)
    return _written_parameters[function]
