"""A function's statements, definitions and types, parallel loops included."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from types import CodeType, ModuleType
from typing import Any

from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.parfors.parfor import Parfor

from kshim.ir.graphs import postorder, reached, reverse
from kshim.ir.hints import Block, Blocks, Expr, Jitted, Stmt, TypeMap
from kshim.ir.numba import kinds, library, nodes


def expression(statement: Stmt | None, *ops: str) -> Any:
    """The right side of an assignment if it is one of these operations, or else None."""
    value = statement.value if isinstance(statement, nodes.Assign) else None
    return value if isinstance(value, nodes.Expr) and value.op in ops else None


def index_of(node: Expr | Stmt) -> Any:
    """The variable that indexes a load or a store. A constant index may have none."""
    return node.index if isinstance(node.index, nodes.Var) else node.index_var


def flatten(statements: Iterable[Stmt]) -> Iterator[Any]:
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


def successors(block: Block) -> list[int]:
    """The last block of a loop body has no terminator, and so no successor."""
    return list(block.body[-1].get_targets()) if block.body and block.body[-1].is_terminator else []


def reachable(blocks: Blocks, start: int, avoiding: int | None = None) -> set[int]:
    """The labels that one jump or more lead to."""

    def following(label: int) -> list[int]:
        return [target for target in successors(blocks[label]) if target in blocks and target != avoiding]

    return reached(following(start), following)


def between(blocks: Blocks, first: Stmt, last: Stmt) -> list[Any]:
    """The statements that can run after the latest run of `first` and before `last`."""
    places = {id(s): (label, i) for label, block in blocks.items() for i, s in enumerate(block.body)}
    (start, i), (end, j) = places[id(first)], places[id(last)]
    if start == end and i < j:
        return list(flatten(blocks[start].body[i + 1 : j]))
    later = {label: successors(blocks[label]) for label in reachable(blocks, start, start)}
    leading_to = reverse(later)
    passed = postorder(leading_to.get(end, ()), leading_to)
    middle = [statement for label in passed for statement in blocks[label].body]
    return list(flatten([*blocks[start].body[i + 1 :], *middle, *blocks[end].body[:j]]))


class Liveness:
    """The variables still needed before and after each statement, by its `id`. Blocks need terminators.

    A statement within a parallel loop has those of the whole loop.
    """

    def __init__(self, blocks: Blocks) -> None:
        self.before: dict[int, frozenset[str]] = {}
        self.after: dict[int, frozenset[str]] = {}
        first = next(iter(blocks.values()))
        analysis = nodes.module_for(first, "analysis")
        cfg = analysis.compute_cfg_from_blocks(blocks)
        usedefs = analysis.compute_use_defs(blocks)
        at_entry = analysis.compute_live_map(cfg, blocks, usedefs.usemap, usedefs.defmap)
        for block in blocks.values():
            live = frozenset(name for target in successors(block) for name in at_entry[target])
            alone = type(block)(block.scope, block.loc)
            for statement in reversed(block.body):
                alone.body = [statement]
                uses, defs = analysis.compute_use_defs({0: alone})
                after, live = live, (live - defs[0]) | uses[0]
                for inner in flatten([statement]):
                    self.before[id(inner)], self.after[id(inner)] = live, after


@dataclass(frozen=True)
class Summary:
    """A jitted helper's parameters by name: those that it may write, and that its result may lead to."""

    writes: frozenset[str]
    returns: frozenset[str]


Summariser = Callable[[Jitted, bool], Summary | None]


class Code:
    """A snapshot of some blocks, with their types where inference has run. `reading.read_code` makes one.

    Before it has, `objects` names the arguments that may hold objects of users' types. None means all.
    """

    def __init__(
        self,
        blocks: Blocks,
        typemap: TypeMap | None = None,
        objects: Collection[str] | None = None,
        *,
        summarise: Summariser,
    ) -> None:
        self.summarise = summarise
        self._object_arguments = objects
        self.calls: dict[int, Any] = {}
        """Where `calls.describe` keeps its answers."""
        self.blocks = blocks
        self.typemap: TypeMap = typemap or {}
        # While Numba fuses, a block still lists a loop whose statements have moved into another.
        self.statements = list({id(statement): statement for statement in walk(blocks)}.values())
        self.definitions: dict[str, list[Any]] = {}
        for statement in self.statements:
            if isinstance(statement, nodes.Assign):
                self.definitions.setdefault(statement.target.name, []).append(statement)

    def type(self, name: str) -> Any:
        kind = self.typemap.get(name)
        return kind.type if kind is not None and kinds.is_a(kind, types.Optional) else kind

    def holds_memory(self, name: str) -> bool:
        return kinds.holds_memory(self.typemap.get(name))

    def is_array(self, name: str) -> bool:
        return kinds.is_a(self.type(name), types.Array)

    def is_object(self, name: str) -> bool:
        """Whether an attribute, a subscript or an operator of the variable may be code that a user wrote."""
        return kinds.is_object(self.type(name)) if self.typemap else name in self._untyped_objects

    def holds_objects(self, name: str) -> bool:
        return kinds.holds_objects(self.type(name)) if self.typemap else name in self._untyped_objects

    @cached_property
    def _untyped_objects(self) -> set[str]:
        """The variables that may come from such an argument, or from a function that may make an object."""
        assignments = [s for found in self.definitions.values() for s in found]
        objects = {s.target.name for s in assignments if self._may_bring_objects(s)}
        # An object that is stored in a container, or given to one of its methods, can be taken out again.
        edges = [
            (s.target.name, s.list_vars())
            for s in self.statements
            if hasattr(s, "target") and not s.is_terminator
        ]
        for call in filter(None, (expression(s, "call") for s in assignments)):
            if method := expression(self.definition(call.func.name), "getattr"):
                edges.append((method.value.name, call.list_vars()))
        while new := {name for name, used in edges if any(v.name in objects for v in used)} - objects:
            objects |= new
        return objects

    def _may_bring_objects(self, statement: Stmt) -> bool:
        value = statement.value
        if isinstance(value, nodes.Arg):
            return self._object_arguments is None or value.name in self._object_arguments
        # An inner function that is not inlined yet sees a variable of the outer one as a closure's None.
        if type(value).__name__ == "FreeVar" and self._object_arguments is None:
            return True
        return isinstance(value, nodes.Yield) or _may_make_objects(
            self.global_value(statement.target.name), set()
        )

    def global_value(self, name: str) -> Any:
        """The Python object in a variable that is a global or an attribute of a module, or else None."""
        definition = self.definition(name)
        if definition is not None and isinstance(definition.value, nodes.Named):
            return definition.value.value
        if attribute := expression(definition, "getattr"):
            owner = self.global_value(attribute.value.name) if attribute.value.name != name else None
            return getattr(owner, attribute.attr, None) if isinstance(owner, ModuleType) else None
        kind = self.type(name)
        if kinds.is_a(kind, types.Dispatcher):
            return kind.dispatcher
        return kind.typing_key if kinds.is_a(kind, types.Function) else None

    def origin(self, name: str) -> str:
        """The variable that this one is a plain copy of, or itself."""
        seen = {name}
        while len(found := self.definitions.get(name, [])) == 1:
            value = found[0].value
            if not isinstance(value, nodes.Var) or value.name in seen:
                break
            name = value.name
            seen.add(name)
        return name

    def definition(self, name: str) -> Any:
        """The one assignment that gives the variable its value, or None."""
        found = self.definitions.get(self.origin(name), [])
        return found[0] if len(found) == 1 else None

    def selects_copy(self, load: Expr) -> bool:
        """Whether indexing an array makes a new one, as masks and index arrays do."""
        index = index_of(load)
        kind = self.type(index.name) if index else None
        parts = kind if isinstance(kind, types.BaseTuple) else [kind]
        return any(isinstance(part, types.List) or getattr(part, "ndim", 0) > 0 for part in parts)


def _may_make_objects(value: Any, seen: set[Any]) -> bool:
    """Whether calling a global may give an object of a user's type. A helper goes by the names it uses."""
    if isinstance(value, Dispatcher):
        if value in seen:
            return False
        seen.add(value)
        function = value.py_func
        names = _names(function.__code__)
        used = [function.__globals__.get(name) for name in names]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        modules = [m for m in used if isinstance(m, ModuleType) and m.__name__ not in kinds.LIBRARIES]
        used += [vars(module).get(name) for module in modules for name in names]
        return any(_may_make_objects(other, seen) for other in used)
    if not callable(value) or library.is_ufunc(value) or library.is_gufunc(value):
        return False
    is_named_tuple = isinstance(value, type) and issubclass(value, tuple)
    # Numba itself puts such intrinsics where it builds a comprehension as an array.
    if library.is_pure_intrinsic(value):
        return False
    is_users_class = hasattr(value, "class_type") or hasattr(value, "_defn")
    return not is_named_tuple and (is_users_class or kinds.package_of(value) not in kinds.LIBRARIES)


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(c) for c in code.co_consts if isinstance(c, CodeType)))
