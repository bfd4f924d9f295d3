"""Release each array only after the last use of the records that lie in it."""

from collections import defaultdict
from typing import Any

import numpy as np
from numba.core import ir, postproc, types

from kshim.ir.graphs import reached
from kshim.ir.hints import Block, State, Stmt, Type, Var
from kshim.ir.numba.callees import is_call_of, statements_of
from kshim.ir.numba.emit import Emitter
from kshim.rules.numba.arrays.live_records.marks import OWNERS
from kshim.rules.numba.arrays.live_records.rooms import rescued
from kshim.rules.numba.support.error_exits import held_after, note_released_by_rule

_ALLOCATORS = (np.zeros, np.empty, np.full, np.zeros_like, np.empty_like, np.full_like, np.copy)
_PLAIN = (
    *(types.Number, types.Boolean, types.NoneType, types.StringLiteral, types.SliceType),
    *(types.Record, types.NestedArray, types.Function, types.Dispatcher),
)


def borrows(kind: Type) -> bool:
    """Whether a value may be, or hold, an address in an array without a reference to that array."""
    if isinstance(kind, types.BaseTuple):
        return any(map(borrows, kind))
    if isinstance(kind, types.Pair):
        return borrows(kind.first_type)
    if isinstance(kind, types.Optional):
        return borrows(kind.type)
    return isinstance(kind, types.Record | types.NestedArray)


def _owns(kind: Type) -> bool:
    if isinstance(kind, types.ArrayIterator):
        kind = kind.array_type
    return isinstance(kind, types.Array) and isinstance(kind.dtype, types.Record) and not borrows(kind)


def _not_the_callers(assignments: list[Stmt]) -> set[str]:
    """An argument or a constant outlives the function, and so does an iterator over one."""
    copies, made = defaultdict(list), []
    for statement in assignments:
        value = statement.value
        source = value.value if isinstance(value, ir.Expr) and value.op == "getiter" else value
        if isinstance(source, ir.Var):
            copies[source.name].append(statement.target.name)
        elif not isinstance(source, ir.Arg | ir.Global | ir.FreeVar):
            made.append(statement.target.name)
    return reached(made, copies)


def _owners(state: State) -> dict[str, dict[str, Any]]:
    """For each variable that borrows, the function's own arrays that it may lie in, by name."""
    typemap = state.typemap
    assignments = [s for block in state.func_ir.blocks.values() for s in block.find_insts(ir.Assign)]
    own, arrays, borrowers = _not_the_callers(assignments), {}, defaultdict(list)
    for statement in (s for s in assignments if borrows(typemap.get(s.target.name))):
        for source in statement.list_vars():
            borrowers[source.name].append(statement.target.name)
            if source.name in own and _owns(typemap.get(source.name)):
                arrays[source.name] = source
    owners: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, array in arrays.items():
        for borrower in reached(borrowers[name], borrowers):
            owners[borrower][name] = array
    return dict(owners)


def _uses(state: State, statement: Stmt, owners: dict[str, dict[str, Var]]) -> list[Any]:
    """The arrays that must be alive while the statement runs."""
    names = [variable.name for variable in statement.list_vars()]
    return list({name: array for used in names for name, array in owners.get(used, {}).items()}.values())


def is_plain(kind: Type) -> bool:
    """Whether a value cannot keep a reference to an array."""
    return all(map(is_plain, kind)) if isinstance(kind, types.BaseTuple) else isinstance(kind, _PLAIN)


def _dies_here(state: State, name: str) -> bool:
    """Whether the function makes the array and gives no reference to it away."""
    for statement in statements_of(state.func_ir):
        others = [each.name for each in statement.list_vars() if each.name != name]
        if isinstance(statement, ir.Assign) and statement.target.name == name:
            if not is_call_of(state.func_ir, statement.value, *_ALLOCATORS):
                return False
        elif len(others) < len(statement.list_vars()) and not all(is_plain(state.typemap[n]) for n in others):
            return False
    return True


def _rescue(state: State, block: Block, arrays: list[Any]) -> None:
    """Copy the record that the block returns out of these arrays, before they are released."""
    *body, leave = block.body
    names = {array.name for array in arrays}
    body = [s for s in body if not (isinstance(s, ir.Del) and s.value in names)]
    emitter = Emitter.of(state, leave.value)
    for array in arrays:
        leave.value = emitter.call(rescued, [leave.value, array])
        emitter.body.append(ir.Del(array.name, leave.loc))
    block.body = [*body, *emitter.body, leave]


def extend(state: State) -> bool:
    func_ir, owners = state.func_ir, _owners(state)
    if not owners or func_ir.is_generator:
        return False
    held_before = held_after(func_ir.blocks)
    processor = postproc.PostProcessor(func_ir)
    processor.remove_dels()
    # Numba places each release after the last mention, so an array is mentioned for as long as that takes.
    mentions = set()
    for block in func_ir.blocks.values():
        body = []
        for statement in block.body:
            arrays = _uses(state, statement, owners)
            mention = [ir.Print(arrays, None, statement.loc)] if arrays else []
            mentions |= set(map(id, mention))
            body += [*mention, statement] if statement.is_terminator else [statement, *mention]
        block.body = body
    processor.run(True, extend_lifetimes=state.flags.dbg_extend_lifetimes)
    for block in func_ir.blocks.values():
        block.body = [statement for statement in block.body if id(statement) not in mentions]
        last = block.terminator
        if isinstance(last, ir.Return) and type(state.return_type) is types.Record:
            _rescue(state, block, [a for a in _uses(state, last, owners) if _dies_here(state, a.name)])
    # An exception must not leak an array that Numba would have released by then.
    held, owning = held_after(func_ir.blocks), {name for found in owners.values() for name in found}
    for statement in statements_of(func_ir):
        longer = held[id(statement)] - held_before.get(id(statement), owning)
        if longer & owning and not statement.is_terminator:
            note_released_by_rule(statement, owning)
    OWNERS[func_ir] = owning
    return True
