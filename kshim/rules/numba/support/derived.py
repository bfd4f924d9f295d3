"""Follow a value of a typed function forwards, to the variables that are made from it."""

from collections.abc import Callable, Iterable
from typing import Any

from kshim.ir.numba import aliasing, effects, nodes
from kshim.ir.numba.code import Code

Edges = dict[str, list[str]]
"""For each variable, those that are made from it."""


def edges(code: Code, sources_of: Callable[[Any], Iterable[str]]) -> Edges:
    """`sources_of` names the variables that an assignment is made from."""
    found: Edges = {}
    for statement in code.statements:
        for source in sources_of(statement) if isinstance(statement, nodes.Assign) else ():
            found.setdefault(source, []).append(statement.target.name)
    return found


def reached(graph: Edges, names: Iterable[str]) -> set[str]:
    """These variables, and all that are made from them in any number of steps."""
    found = set(names)
    waiting = list(found)
    while waiting:
        new = set(graph.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def written_through(code: Code, statements: Iterable[Any] | None = None) -> set[str]:
    """The variables through which the function, or some of it, may write: also by a view or a container."""
    backwards: Edges = {}
    for name, definitions in code.definitions.items():
        for statement in definitions if code.holds_memory(name) else ():
            found = aliasing.sources(code, statement)
            backwards.setdefault(name, []).extend([*found.same, *found.within, *found.holding])
    touches = effects.touches(code, code.statements if statements is None else statements)
    return reached(backwards, (each.name for each in touches if each.write))
