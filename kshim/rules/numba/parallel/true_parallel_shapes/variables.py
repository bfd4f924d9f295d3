"""Keep Numba's shape analysis from equating the old and the new value of a variable.

The analysis visits each block once, and at an assignment it merges what it knows of both sides. That is sound
for a variable that keeps its shape. For any other, an assignment here only makes it forget the variable, and
the next use reads the shape anew. Those are found by letting the analysis run, and undoing it if it
meets one.
"""

from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from numba.core import ir, types

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.numba.code import all_blocks, walk
from kshim.ir.numba.emit import Emitter
from kshim.rules.numba.parallel.true_parallel_shapes.expressions import ANALYSIS, RULE, STATEMENT

_RESULTS = ("equiv_sets", "prepends", "pruned_predecessors", "object_attrs")


@dataclass
class _Reassigned:
    """The names of the variables that have several assignments."""

    steady: set[str] = field(default_factory=set)
    """Arrays and tuples whose shape has not been seen to change."""
    changing: set[str] = field(default_factory=set)
    """The other ones, and all integers."""
    suspects: set[str] = field(default_factory=set)
    """Steady ones whose shape the present run has seen to change."""


def _reassigned(blocks: Any, typemap: Any) -> _Reassigned:
    assignments = {id(each): each for each in walk(blocks) if isinstance(each, ir.Assign)}.values()
    names = [name for name, count in Counter(each.target.name for each in assignments).items() if count > 1]
    return _Reassigned(
        steady={name for name in names if isinstance(typemap.get(name), types.Array | types.BaseTuple)},
        changing={name for name in names if isinstance(typemap.get(name), types.Integer)},
    )


def _undoing(analysis: Any, blocks: Any) -> Callable[[], None]:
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


def _until_settled(original: Callable[..., None]) -> Callable[..., None]:
    def run(self: Any, blocks: Any = None, equiv_set: Any = None) -> None:
        # Numba passes an equivalence set only when it analyses the body of a parallel loop.
        if equiv_set is not None:
            return original(self, blocks, equiv_set)
        known = self.kshim_reassigned = _reassigned(blocks or self.func_ir.blocks, self.typemap)
        undo = _undoing(self, blocks or self.func_ir.blocks) if known.steady else None
        original(self, blocks, equiv_set)
        while undo and known.suspects:
            journal.fired(RULE, "the variable " + ", ".join(sorted(known.suspects)))
            known.steady -= known.suspects
            known.changing |= known.suspects
            known.suspects = set()
            undo()
            original(self, blocks, equiv_set)
        return None

    return run


def _keeps_shape(equiv_set: Any, statement: Any) -> bool:
    value = statement.value
    source = value.lhs if getattr(value, "op", None) == "inplace_binop" else value
    return isinstance(source, ir.Var) and bool(equiv_set.is_equiv(statement.target, source))


def _forget(equiv_set: Any, name: str) -> None:
    """Numba does so for a name that is defined a second time."""
    equiv_set.defs.setdefault(name, 1)
    equiv_set.define(name, set())


def _read_anew(analysis: Any, equiv_set: Any, statement: Any, variable: Any) -> list[Any]:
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
    is_index = getattr(getattr(statement, "value", None), "op", "").endswith("getitem")
    if not (isinstance(kind, types.Integer) and gives_sizes) or is_index or equiv_set.get_equiv_var(variable):
        return before
    emit = Emitter(analysis.context, analysis.typemap, analysis.calltypes, variable)
    twin = emit.assign(variable, kind)
    equiv_set.insert_equiv(twin, variable)
    equiv_set.defs = {twin.name: 1, variable.name: 1, **equiv_set.defs}
    return list(emit.body)


def _at_block_edges(known: _Reassigned, equiv_set: Any, statement: Any) -> None:
    """Each block has a set of its own, in which `kshim_earlier` holds the shapes that it has replaced."""
    if not hasattr(equiv_set, "kshim_earlier"):
        equiv_set.kshim_earlier = {}
        # A loop may lead back to the block.
        for name in known.changing & equiv_set.defs.keys():
            _forget(equiv_set, name)
    # Numba makes loops of a block's statements with what it knows at the block's end.
    for array, sizes in equiv_set.kshim_earlier.items() if statement.is_terminator else ():
        if not equiv_set.has_shape(array):
            equiv_set.insert_equiv(array, sizes)


def _replace(typemap: Any, equiv_set: Any, statement: Any) -> None:
    target = statement.target
    sizes = equiv_set.get_shape(target) if isinstance(typemap[target.name], types.Array) else None
    if not (sizes and _keeps_shape(equiv_set, statement)):
        _forget(equiv_set, target.name)
        if sizes:
            equiv_set.kshim_earlier.setdefault(target, sizes)


def _loops_over_target(typemap: Any, statement: Any) -> bool:
    """Numba cannot compile these without the shape of the array that they change."""
    if isinstance(statement, ir.SetItem):
        return isinstance(typemap[statement.index.name], types.Array)
    return isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) == "inplace_binop"


def _statement(original: Callable[..., Any]) -> Callable[..., Any]:
    def analyze_inst(self: Any, label: int, scope: Any, equiv_set: Any, inst: Any, redefined: Any) -> Any:
        known = vars(self).get("kshim_reassigned")
        if known is not None:
            _at_block_edges(known, equiv_set, inst)
        if known is None or not isinstance(inst, ir.Assign | ir.SetItem | ir.StaticSetItem):
            return original(self, label, scope, equiv_set, inst, redefined)
        name = inst.target.name if isinstance(inst, ir.Assign) else ""
        if name in known.steady and name in equiv_set.defs and not _keeps_shape(equiv_set, inst):
            known.suspects.add(name)
        if name in known.changing or name in known.suspects:
            _replace(self.typemap, equiv_set, inst)
            # Numba needs the shape of a new array to make a loop of it.
            if isinstance(inst.value, ir.Var) or not isinstance(self.typemap[name], types.Array):
                return [], []
            equiv_set.defs.pop(name, None)
        # Where branches have met, a steady variable may have no known shape either.
        unknown = known.changing | (known.steady if _loops_over_target(self.typemap, inst) else set())
        used = [each for each in inst.list_vars() if each.name in unknown and each.name != name]
        before = [new for each in used for new in _read_anew(self, equiv_set, inst, each)]
        pre, post = original(self, label, scope, equiv_set, inst, redefined)
        return before + pre, post

    return analyze_inst


PATCHES = (
    Patch(f"{ANALYSIS}.run", ("self", "blocks", "equiv_set"), _until_settled),
    Patch(f"{ANALYSIS}._analyze_inst", STATEMENT, _statement),
)
