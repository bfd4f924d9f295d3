"""A function's statements, definitions and types, parallel loops included."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from numba.core import analysis, ir, types
from numba.parfors.parfor import Parfor

Blocks = Mapping[int, Any]

_PLAIN = (
    types.Number,
    types.Boolean,
    types.NPDatetime,
    types.NPTimedelta,
    types.NoneType,
    types.Omitted,
    types.UnicodeType,
    types.StringLiteral,
    types.EnumMember,
    types.RangeType,
    types.RangeIteratorType,
    types.SliceType,
    types.EllipsisType,
    types.Module,
    types.Function,
    types.Dispatcher,
    types.NumberClass,
    types.DType,
)


@cache
def _is_kind(kind: Any, wanted: Any) -> bool:
    """Numba's types are abstract base classes, for which `isinstance` is slow."""
    return issubclass(kind, wanted)


def holds_memory(kind: Any) -> bool:
    """Whether a value of this type can lead to memory that changes. None is an unknown type."""
    if kind is None or _is_kind(kind.__class__, _PLAIN):
        return kind is None
    if _is_kind(kind.__class__, types.BaseTuple):
        return any(map(holds_memory, kind))
    if _is_kind(kind.__class__, types.Optional):
        return holds_memory(kind.type)
    return holds_memory(kind.first_type) if _is_kind(kind.__class__, types.Pair) else True


def is_flat(kind: Any) -> bool:
    """Whether the type is a window on raw memory, so that what is stored in it is copied."""
    return _is_kind(kind.__class__, (types.Buffer, types.Record))


def expression(statement: Any, *ops: str) -> Any:
    """The right side of an assignment if it is one of these operations, or else None."""
    value = statement.value if isinstance(statement, ir.Assign) else None
    return value if isinstance(value, ir.Expr) and value.op in ops else None


def index_of(node: Any) -> Any:
    """The variable that indexes a load or a store. A constant index may have none."""
    return node.index if isinstance(node.index, ir.Var) else node.index_var


def flatten(statements: Iterable[Any]) -> Iterator[Any]:
    """The statements, with each parallel loop followed by those inside it."""
    for statement in statements:
        yield statement
        if isinstance(statement, Parfor):
            yield from flatten(statement.init_block.body)
            yield from walk(statement.loop_body)


def walk(blocks: Blocks) -> Iterator[Any]:
    return flatten(statement for block in blocks.values() for statement in block.body)


def all_blocks(blocks: Blocks) -> Iterator[Any]:
    """The blocks, and those of the loop bodies within them."""
    for block in blocks.values():
        yield block
        for statement in block.body:
            if isinstance(statement, Parfor):
                yield from all_blocks(statement.loop_body)


def successors(block: Any) -> list[int]:
    """The last block of a loop body has no terminator, and so no successor."""
    return list(block.body[-1].get_targets()) if block.body and block.body[-1].is_terminator else []


def reachable(blocks: Blocks, start: int, avoiding: int | None = None) -> set[int]:
    """The labels that one jump or more lead to."""
    seen: set[int] = set()
    waiting = [start]
    while waiting:
        new = {label for label in successors(blocks[waiting.pop()]) if label in blocks} - seen - {avoiding}
        seen |= new
        waiting += new
    return seen


def between(blocks: Blocks, first: Any, last: Any) -> list[Any]:
    """The statements that can run after the latest run of `first` and before `last`."""
    places = {id(s): (label, i) for label, block in blocks.items() for i, s in enumerate(block.body)}
    (start, i), (end, j) = places[id(first)], places[id(last)]
    if start == end and i < j:
        return list(flatten(blocks[start].body[i + 1 : j]))
    passed = [label for label in reachable(blocks, start, start) if end in reachable(blocks, label, start)]
    middle = [statement for label in passed for statement in blocks[label].body]
    return list(flatten([*blocks[start].body[i + 1 :], *middle, *blocks[end].body[:j]]))


class Liveness:
    """The variables still needed before and after each statement, by its `id`. Blocks need terminators.

    A statement within a parallel loop has those of the whole loop.
    """

    def __init__(self, blocks: Blocks) -> None:
        self.before: dict[int, frozenset[str]] = {}
        self.after: dict[int, frozenset[str]] = {}
        cfg = analysis.compute_cfg_from_blocks(blocks)
        usedefs = analysis.compute_use_defs(blocks)
        at_entry = analysis.compute_live_map(cfg, blocks, usedefs.usemap, usedefs.defmap)
        for block in blocks.values():
            live = frozenset(name for target in successors(block) for name in at_entry[target])
            alone = ir.Block(block.scope, block.loc)
            for statement in reversed(block.body):
                alone.body = [statement]
                uses, defs = analysis.compute_use_defs({0: alone})
                after, live = live, (live - defs[0]) | uses[0]
                for inner in flatten([statement]):
                    self.before[id(inner)], self.after[id(inner)] = live, after


class Code:
    """A snapshot of some blocks, with their types where inference has run."""

    def __init__(self, blocks: Blocks, typemap: Mapping[str, Any] | None = None) -> None:
        self.blocks = blocks
        self.typemap = typemap or {}
        # While Numba fuses, a block still lists a loop whose statements have moved into another.
        self.statements = list({id(statement): statement for statement in walk(blocks)}.values())
        self.definitions: dict[str, list[Any]] = {}
        for statement in self.statements:
            if isinstance(statement, ir.Assign):
                self.definitions.setdefault(statement.target.name, []).append(statement)

    def type(self, name: str) -> Any:
        kind = self.typemap.get(name)
        return kind.type if kind is not None and _is_kind(kind.__class__, types.Optional) else kind

    def holds_memory(self, name: str) -> bool:
        return holds_memory(self.typemap.get(name))

    def is_array(self, name: str) -> bool:
        return _is_kind(self.type(name).__class__, types.Array)

    def origin(self, name: str) -> str:
        """The variable that this one is a plain copy of, or itself."""
        seen = {name}
        while len(found := self.definitions.get(name, [])) == 1:
            value = found[0].value
            if not isinstance(value, ir.Var) or value.name in seen:
                break
            name = value.name
            seen.add(name)
        return name

    def definition(self, name: str) -> Any:
        """The one assignment that gives the variable its value, or None."""
        found = self.definitions.get(self.origin(name), [])
        return found[0] if len(found) == 1 else None

    def selects_copy(self, load: Any) -> bool:
        """Whether indexing an array makes a new one, as masks and index arrays do."""
        index = index_of(load)
        kind = self.type(index.name) if index else None
        parts = kind if isinstance(kind, types.BaseTuple) else [kind]
        return any(isinstance(part, types.List) or getattr(part, "ndim", 0) > 0 for part in parts)
