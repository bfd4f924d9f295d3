"""Which variables of a typed function are made from which."""

from collections.abc import Callable, Iterable

from kshim.ir.graphs import reached
from kshim.ir.hints import Stmt
from kshim.ir.numba import aliasing, effects, nodes
from kshim.ir.numba.code import Code

Edges = dict[str, list[str]]
"""For each variable, those that are one step away."""


def edges(code: Code, sources_of: Callable[[Stmt], Iterable[str]]) -> Edges:
    """To each variable from those that `sources_of` names for its assignments."""
    found: Edges = {}
    for statement in code.statements:
        for source in sources_of(statement) if isinstance(statement, nodes.Assign) else ():
            found.setdefault(source, []).append(statement.target.name)
    return found


class Writes:
    """The variables through which statements may write: also by a view of one, or a container of it."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self._made_from: Edges = {}
        for name, definitions in code.definitions.items():
            for statement in definitions if code.holds_memory(name) else ():
                found = aliasing.sources(code, statement)
                self._made_from.setdefault(name, []).extend([*found.same, *found.within, *found.holding])

    def of(self, statements: Iterable[Stmt]) -> set[str]:
        touches = effects.touches(self.code, statements)
        return reached((each.name for each in touches if each.write), self._made_from)
