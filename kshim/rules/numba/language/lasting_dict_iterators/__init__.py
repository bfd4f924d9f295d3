"""An iterator over a typed dictionary keeps its position for as long as it is in use.

Numba keeps the position on the stack, in one place for each `iter` or `for` of the source. A generator loses
that place at a `yield`, and so does a function that returns the iterator. Iterators in a list all share it.

Before::

    for key in table:       # the position is on the stack
        yield key

After::

    for key in table:       # the position is saved with the generator's variables
        yield key

An iterator that may outlive the function, or that a loop makes for a container, has its position on the heap,
which is freed with it, also when an exception ends the function. A generator that is dropped early leaks it,
as it does its arrays.

To avoid it: Iterate over `list(table)` where the iterator is stored or the loop yields.
"""

from contextlib import suppress

from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks

from kshim.core.cures import Pass
from kshim.ir.graphs import postorder
from kshim.ir.hints import Block, Expr, Func, FuncIR, Lower, State, Stmt, TypeMap
from kshim.ir.notes import Note
from kshim.ir.numba import kinds
from kshim.ir.numba.callees import is_call_of, statements_of
from kshim.rules.numba.language.lasting_dict_iterators import generators
from kshim.rules.numba.support import error_exits
from kshim.rules.numba.support.retyping import INFERENCE, call_before
from kshim.rules.numba.support.uses import merged, value_in
from kshim.rules.wrapping import around

ID = "lasting-dict-iterators"
GROUP = "miscompilation"
AFTER = {"shared-iterators": "it restores positions into the iterators as they are after a yield"}
_ITERABLES = (
    types.DictType,
    types.DictKeysIterableType,
    types.DictValuesIterableType,
    types.DictItemsIterableType,
)
_iterators = Note[frozenset[str]]("iterators")


def _makes_an_iterator(func_ir: FuncIR, value: Expr | None) -> bool:
    return getattr(value, "op", None) == "getiter" or is_call_of(func_ir, value, iter, zip, enumerate)


def _passes_on(func_ir: FuncIR, value: Expr | None) -> bool:
    is_wrapping = getattr(value, "op", None) in ("cast", "build_tuple") or _makes_an_iterator(func_ir, value)
    return is_wrapping or bool(merged(value))


def _keeps_its_operands(statement: Stmt, typemap: TypeMap) -> bool:
    value = value_in(statement)
    if getattr(value, "op", None) == "call":
        return getattr(typemap.get(value.func.name), "typing_key", None) in ("list.append", "list.insert")
    is_store = isinstance(statement, ir.Return | ir.SetItem | ir.StaticSetItem)
    return is_store or getattr(value, "op", None) == "build_list"


def _needing_the_heap(state: State) -> list[Block]:
    """The blocks whose iterators cannot have a place on the stack."""
    blocks = state.func_ir.blocks
    given_or_returned = kinds.within([*state.args, state.return_type])
    if any(kinds.is_object(kind) or generators.positions_in(kind) for kind in given_or_returned):
        return list(blocks.values())
    cfg = compute_cfg_from_blocks(blocks)
    return [block for label, block in blocks.items() if cfg.in_loops(label)]


def _edit(state: State) -> bool:
    func_ir, typemap = state.func_ir, state.typemap
    iterators = {name for name, kind in typemap.items() if generators.positions_in(kind)}
    # Numba releases nothing of a generator that is dropped early.
    if not iterators or func_ir.is_generator:
        return False
    statements = statements_of(func_ir)
    kept = [v.name for each in statements if _keeps_its_operands(each, typemap) for v in each.list_vars()]
    sources = {
        each.target.name: [variable.name for variable in each.list_vars() if variable.name in iterators]
        for each in statements
        if _passes_on(func_ir, value_in(each))
    }
    lasting, changed = set(postorder(iterators.intersection(kept), sources)), False
    for block in _needing_the_heap(state) if lasting else ():
        for statement in [each for each in block.find_insts(ir.Assign) if each.target.name in lasting]:
            if _makes_an_iterator(func_ir, statement.value):
                changed |= _move_to_the_heap(state, block, statement)
    return changed


def _move_to_the_heap(state: State, block: Block, statement: Stmt) -> bool:
    from kshim.rules.numba.language.lasting_dict_iterators.heap import iterate

    value, changed = statement.value, False
    given = [value.value] if value.op == "getiter" else list(value.args)
    for at, source in enumerate(given):
        if isinstance(state.typemap.get(source.name), _ITERABLES):
            given[at], changed = call_before(state.func_ir, block, statement, iterate, [source]), True
    value._kws.update({"value": given[0]} if value.op == "getiter" else {"args": given})
    return changed


def _may_hold_the_heap(lowerer: Lower) -> frozenset[str]:
    """The variables that hold iterators, if the program's function has any from an argument or a call."""
    func_ir, typemap, models = lowerer.func_ir, lowerer.fndesc.typemap, lowerer.context.data_model_manager
    has_any = any(map(generators.positions_in, kinds.within(list(set(typemap.values())))))
    if not has_any or kinds.package_of(func_ir.func_id.func) == "numba":
        return frozenset()
    holding = set()
    for kind in set(typemap.values()):
        with suppress(KeyError):  # some types exist only for inference
            if any(isinstance(part, types.DictIteratorType) for part in models[kind].traverse_types()):
                holding.add(kind)
    names = frozenset(name for name, kind in typemap.items() if kind in holding)
    values = (s.value for s in statements_of(func_ir) if isinstance(s, ir.Assign) and s.target.name in names)
    brought = (each for each in values if isinstance(each, ir.Arg) or getattr(each, "op", None) == "call")
    return names if names and not all(_makes_an_iterator(func_ir, each) for each in brought) else frozenset()


def _releasing(self: Lower, inst: Stmt, *, original: Func) -> None:
    """Numba frees nothing when a statement raises."""
    since = len(self.function.blocks)
    original(self, inst)
    if iterators := _iterators.ensure(self, lambda: _may_hold_the_heap(self)):
        error_exits.release_variables(self, inst, since, iterators)


CURES = (
    Pass(INFERENCE, _edit, "after", retypes=True),
    around("numba.core.lowering:Lower.lower_inst", _releasing),
    *generators.CURES,
)
