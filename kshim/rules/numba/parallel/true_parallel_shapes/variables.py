"""Keep Numba's shape analysis from equating the old and the new value of a variable.

The analysis visits each block once, and at an assignment it merges what it knows of both sides. That is sound
for a size that stays the same. For any other, an assignment here only makes it forget the size, and the next
use reads it anew. Those are found by letting the analysis run, and undoing it if it meets one.

Numba's name for a size is `variable#axis`. An integer is a size by itself.
"""

from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from numba.core import ir, types

from kshim.core import journal
from kshim.ir.hints import Analysis, Blocks, EquivSet, Func, Scope, Stmt, TypeMap, Var
from kshim.ir.notes import Note
from kshim.ir.numba.callees import op_of
from kshim.ir.numba.code import all_blocks, walk
from kshim.ir.numba.emit import Emitter
from kshim.rules.numba.parallel.true_parallel_shapes.expressions import ANALYSIS, RULE
from kshim.rules.numba.support.broadcasts import broadcasting_labels
from kshim.rules.wrapping import around

_RESULTS = ("equiv_sets", "prepends", "pruned_predecessors", "object_attrs")
_known = Note["_Reassigned"]("reassigned")
_earlier = Note[dict[Any, Any]]("earlier")


@dataclass
class _Reassigned:
    """The variables that have several assignments, and their sizes."""

    variables: set[str]
    changing: set[str]
    """All integers, and the sizes that an earlier run has seen to change."""
    suspects: set[str] = field(default_factory=set)
    """The sizes that the present run has seen to change."""
    was_one: bool = False
    """Whether Numba took one of them for the constant 1, and so let it broadcast."""


def _reassigned(blocks: Blocks, typemap: TypeMap) -> _Reassigned:
    assignments = {id(each): each for each in walk(blocks) if isinstance(each, ir.Assign)}.values()
    names = [name for name, count in Counter(each.target.name for each in assignments).items() if count > 1]
    integers = {name for name in names if isinstance(typemap.get(name), types.Integer)}
    shaped = {name for name in names if isinstance(typemap.get(name), types.Array | types.BaseTuple)}
    return _Reassigned(integers | shaped, integers)


def _undoing(analysis: Analysis, blocks: Blocks) -> Callable[[], None]:
    """A function that puts back all that a run of the analysis changes."""
    statements = list(walk(blocks))
    values = [s.value for s in statements if isinstance(s, ir.Assign) and isinstance(s.value, ir.Expr)]
    saved = [(vars(each), dict(vars(each))) for each in statements]
    saved += [(each._kws, dict(each._kws)) for each in values]
    saved += [(getattr(analysis, name), copy(getattr(analysis, name))) for name in _RESULTS]
    arguments = [(each.args, list(each.args)) for each in values if isinstance(each._kws.get("args"), list)]
    bodies = [(block, list(block.body)) for block in all_blocks(blocks)]

    def undo() -> None:
        for fields, before in saved:
            fields.clear()
            fields.update(before)
        for given, items in arguments:
            given[:] = items
        for block, body in bodies:
            block.body = list(body)

    return undo


def _until_settled(
    self: Analysis, blocks: Blocks | None = None, equiv_set: EquivSet | None = None, *, original: Func
) -> None:
    # Numba passes an equivalence set only when it analyses the body of a parallel loop.
    if equiv_set is not None:
        return original(self, blocks, equiv_set)
    known = _known[self] = _reassigned(blocks or self.func_ir.blocks, self.typemap)
    undo = _undoing(self, blocks or self.func_ir.blocks) if known.variables - known.changing else None
    original(self, blocks, equiv_set)
    while undo and known.suspects:
        journal.fired(RULE, "the sizes " + ", ".join(sorted(known.suspects)))
        known.changing, known.suspects = known.changing | known.suspects, set()
        undo()
        original(self, blocks, equiv_set)
    return None


def _forget(equiv_set: EquivSet, size: str) -> None:
    """Numba does so for a name that is defined a second time."""
    equiv_set.defs.setdefault(size, 1)
    equiv_set.define(size, set())


def _at_block_edges(known: _Reassigned, equiv_set: EquivSet, statement: Stmt) -> None:
    """Each block has a set of its own, in which `_earlier` holds the shapes that it has replaced."""
    if equiv_set not in _earlier:
        _earlier[equiv_set] = {}
        # A loop may lead back to the block.
        for size in known.changing & equiv_set.obj_to_ind.keys():
            _forget(equiv_set, size)
    # Numba makes loops of a block's statements with what it knows at the block's end.
    for array, sizes in _earlier[equiv_set].items() if statement.is_terminator else ():
        if not equiv_set.has_shape(array):
            equiv_set.insert_equiv(array, sizes)


def _assign(known: _Reassigned, typemap: TypeMap, equiv_set: EquivSet, statement: Stmt) -> bool:
    """Note an assignment to one of the variables. Says whether Numba's own analysis is to skip it."""
    target, value = statement.target, statement.value
    source = value.lhs if getattr(value, "op", None) == "inplace_binop" else value
    sizes = equiv_set._get_names(target)
    given = equiv_set._get_names(source) if isinstance(source, ir.Var) else ()
    pairs = dict(zip(sizes, given, strict=False))
    differing = {size for size in sizes if size not in pairs or not equiv_set.is_equiv(size, pairs[size])}
    if target.name in equiv_set.defs:
        known.suspects |= differing - known.changing
        known.was_one |= any(equiv_set.get_equiv_const(size) == 1 for size in differing - {target.name})
    unsteady = set(sizes) & (known.changing | known.suspects)
    if not unsteady:
        return False
    is_array = isinstance(typemap[target.name], types.Array)
    if is_array and differing and (earlier := equiv_set.get_shape(target)):
        _earlier[equiv_set].setdefault(target, earlier)
    for size in differing & unsteady:
        _forget(equiv_set, size)
    # Numba needs the shape of a new array to make a loop of it.
    if is_array and not isinstance(value, ir.Var):
        equiv_set.defs.pop(target.name, None)
        return False
    for size in pairs.keys() - unsteady:
        equiv_set.insert_equiv(size, pairs[size])
    equiv_set.defs.setdefault(target.name, 1)
    return True


def _loops_over_target(typemap: TypeMap, statement: Stmt) -> bool:
    """Numba cannot compile these without the shape of the array that they change."""
    if isinstance(statement, ir.SetItem):
        return isinstance(typemap[statement.index.name], types.Array)
    return op_of(statement) == "inplace_binop"


def _read_anew(analysis: Analysis, equiv_set: EquivSet, statement: Stmt, variable: Var) -> list[Any]:
    """Statements that put the variable's shape, or its value, in variables that are assigned only once."""
    kind = analysis.typemap[variable.name]
    before: list[Any] = []
    if isinstance(kind, types.Array):
        if kind.ndim and not equiv_set.has_shape(variable):
            sizes = analysis._gen_shape_call(equiv_set, variable, kind.ndim, None, before)
            equiv_set.insert_equiv(variable, sizes)
            equiv_set.defs.setdefault(variable.name, 1)
        return before
    made = analysis.typemap[statement.target.name] if isinstance(statement, ir.Assign) else None
    gives_sizes = isinstance(made, types.Array | types.BaseTuple | types.SliceType)
    is_index = getattr(statement.value, "op", "").endswith("getitem")
    if not (isinstance(kind, types.Integer) and gives_sizes) or is_index or equiv_set.get_equiv_var(variable):
        return before
    emit = Emitter(analysis.context, analysis.typemap, analysis.calltypes, variable)
    twin = emit.assign(variable, kind)
    equiv_set.insert_equiv(twin, variable)
    equiv_set.defs = {twin.name: 1, variable.name: 1, **equiv_set.defs}
    return list(emit.body)


def _statement(
    self: Analysis,
    label: int,
    scope: Scope,
    equiv_set: EquivSet,
    inst: Stmt,
    redefined: Any,
    *,
    original: Func,
) -> object:
    known = _known.get(self)
    if known is not None:
        _at_block_edges(known, equiv_set, inst)
    if known is None or not isinstance(inst, ir.Assign | ir.SetItem | ir.StaticSetItem):
        return original(self, label, scope, equiv_set, inst, redefined)
    if known.was_one:
        broadcasting_labels(self).add(label)
    name = inst.target.name if isinstance(inst, ir.Assign) else ""
    if name in known.variables and _assign(known, self.typemap, equiv_set, inst):
        return [], []
    before = []
    for used in (each for each in inst.list_vars() if each.name in known.variables and each.name != name):
        # Where branches have met, a steady variable may have no known shape either.
        if known.changing.intersection(equiv_set._get_names(used)) or _loops_over_target(self.typemap, inst):
            before += _read_anew(self, equiv_set, inst, used)
    pre, post = original(self, label, scope, equiv_set, inst, redefined)
    return before + pre, post


PATCHES = (around(f"{ANALYSIS}.run", _until_settled), around(f"{ANALYSIS}._analyze_inst", _statement))
