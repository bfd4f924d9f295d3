"""How the body of a parallel loop reaches the arrays that it gets from outside."""

from collections import defaultdict
from dataclasses import dataclass

from numba.core import ir, types

from kshim.ir.hints import Parfor
from kshim.ir.numba import effects
from kshim.ir.numba.aliasing import sources
from kshim.ir.numba.code import Code, expression, index_of, walk

Axes = tuple[int, ...] | None


@dataclass(frozen=True)
class Access:
    """A touch of an outside variable.

    `axes` gives, for each dimension of the loop, the axis that its index selects. Where it is known, an
    iteration stays within its own part of the array. `direct` means a plain load or store of the variable.
    """

    name: str
    write: bool
    axes: Axes
    deep: bool
    direct: bool

    @property
    def touch(self) -> effects.Touch:
        return effects.Touch(self.name, self.write, deep=self.deep)


def accesses(code: Code, parfor: Parfor) -> list[Access]:
    statements = list(walk(parfor.loop_body))
    body = Code(parfor.loop_body, code.typemap, summarise=code.summarise)
    roots = _roots(code, body, parfor)
    found: dict[Access, None] = {}
    for touch in effects.touches(code, statements):
        if touch.name not in body.definitions:
            axes = _axes(body, parfor, touch.index)
            found[Access(touch.name, touch.write, axes, touch.deep, touch.index is not None)] = None
        for name, axes in sorted(roots[touch.name], key=str):
            found[Access(name, touch.write, axes, True, False)] = None
    return list(found)


def _roots(code: Code, body: Code, parfor: Parfor) -> dict[str, set[tuple[str, Axes]]]:
    """For each variable of the body, the outside variables that it may be a part of."""
    roots: dict[str, set[tuple[str, Axes]]] = defaultdict(set)
    inside = set(map(id, body.statements))
    edges = []
    for name, definitions in body.definitions.items():
        # A variable that is also set before the loop, such as a sum of arrays, brings its memory along.
        if any(id(other) not in inside for other in code.definitions.get(name, ())):
            roots[name].add((name, None))
        for statement in definitions if code.holds_memory(name) else ():
            found, load = sources(code, statement), expression(statement, "getitem", "static_getitem")
            index = index_of(load) if load and code.is_array(load.value.name) else None
            axes = _axes(body, parfor, index.name) if index else None
            edges += [(name, source, axes) for source in (*found.same, *found.within, *found.holding)]
    for statement in body.statements:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem) and not code.is_array(statement.target.name):
            edges.append((statement.target.name, statement.value.name, None))
    edges = [edge for edge in edges if edge[0] in body.definitions and code.holds_memory(edge[1])]
    size = -1
    while size != (size := sum(map(len, roots.values()))):
        for name, source, axes in edges:
            roots[name] |= roots[source] if source in body.definitions else {(source, axes)}
    return roots


def index_parts(body: Code, index: str) -> tuple[str, ...]:
    # Fusion leaves one equal definition of the index tuple for each loop that it joined.
    tuples = [expression(s, "build_tuple") for s in body.definitions.get(body.origin(index), ())]
    spelled = {tuple(body.origin(item.name) for item in t.items) if t else None for t in tuples}
    return (spelled.pop() if len(spelled) == 1 else None) or (body.origin(index),)


def _axes(body: Code, parfor: Parfor, index: str | None) -> Axes:
    parts = index_parts(body, index) if index else ()
    if not all(isinstance(body.type(part), types.Integer | types.SliceType) for part in parts):
        return None
    names = [nest.index_variable.name for nest in parfor.loop_nests]
    return tuple(map(parts.index, names)) if set(names) <= set(parts) else None
