"""Find the subscripts of a kernel that are relative to the cell, and how far they reach."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from numba.core import ir, types
from numba.core.errors import NumbaValueError

from kshim.core import journal
from kshim.ir.hints import Blocks, Stmt, Type, TypeMap, Var
from kshim.ir.numba.code import expression
from kshim.ir.numba.emit import Emitter, insert
from kshim.rules.numba.language.exact_stencils import ID
from kshim.rules.numba.language.exact_stencils.flow import SUBSCRIPTS, Flow
from kshim.rules.numba.support.lowerings import plain_type


@dataclass
class Read:
    block: Any
    statement: Any
    is_alias: bool
    """Whether the array goes by another name than its parameter's, so that Numba misses the read."""
    offsets: list[tuple[int | None, ...]]
    """None is an offset that is not known."""
    is_chosen: bool
    """Whether the index, or a part of it, is a variable that is assigned in several places."""

    @property
    def is_known(self) -> bool:
        return all(isinstance(part, int) for offset in self.offsets for part in offset)

    def assign(self, value: Var, kind: Type, typemap: TypeMap) -> Any:
        """A new variable, set just before the read."""
        emitter = Emitter(None, typemap, None, self.statement.target)
        made = emitter.assign(value, kind, "stencil")
        insert(self.block, self.statement, before=emitter.body)
        return made


def relative_reads(blocks: Blocks, typemap: TypeMap, relative: Collection[str], ndim: int) -> list[Read]:
    """Where a variable may hold a relatively indexed array or another, its name decides, as for Numba."""
    flow, found = Flow(blocks, typemap), []
    for block in blocks.values():
        for statement in block.body:
            if (read := expression(statement, *SUBSCRIPTS)) and _is_array(typemap.get(read.value.name)):
                sources = [each for each in flow.sources(read.value, statement) if not _is_none(each)]
                if is_alias := read.value.name not in relative:
                    is_relative = sources and all(isinstance(s, str) and s in relative for s in sources)
                else:
                    is_relative = not all(expression(each, *SUBSCRIPTS) for each in sources)
                if is_relative:
                    offsets = [_parts(each, ndim) for each in flow.index(statement)]
                    found.append(Read(block, statement, is_alias, offsets, _is_chosen(flow, statement)))
    return found


def _is_array(kind: Type) -> bool:
    return isinstance(plain_type(kind), types.Array)


def _is_none(source: str) -> bool:
    return isinstance(source, ir.Assign) and isinstance(source.value, ir.Const) and source.value.value is None


def _parts(index: int | Sequence[int] | None, ndim: int) -> tuple[int | None, ...]:
    parts = index if isinstance(index, tuple) else (index,)
    return parts if len(parts) == ndim else (None,) * ndim


def _is_chosen(flow: Flow, read: Stmt) -> bool:
    if read.value.op == "static_getitem":
        return False
    sources = flow.sources(read.value.index, read)
    parts = [item for each in sources if expression(each, "build_tuple") for item in each.value.items]
    return any(each.name in flow.reassigned for each in [read.value.index, *parts])


def name_aliases(reads: list[Read], typemap: TypeMap, known: Collection[str]) -> list[Any]:
    """Give each read that Numba would miss a variable of its own, which it can be told is an argument."""
    aliases = []
    for read in reads:
        subscript = read.statement.value
        if subscript.value.name not in known:
            journal.fired(ID, "an alias is indexed relatively")
            subscript.value = read.assign(subscript.value, typemap[subscript.value.name], typemap)
            aliases.append(subscript.value)
    return aliases


def inferred(reads: list[Read], ndim: int, as_numba_does: Callable[[], Any]) -> Any:
    """Numba's neighbourhood for the kernel as it was written. Failing that, the one of its plain reads."""
    try:
        return as_numba_does()
    except NumbaValueError:
        if not all(read.is_known for read in reads):
            raise
    offsets = [offset for read in reads if not (read.is_chosen or read.is_alias) for offset in read.offsets]
    axes = ([0, *(offset[axis] or 0 for offset in offsets)] for axis in range(ndim))
    return [[min(axis), max(axis)] for axis in axes]
