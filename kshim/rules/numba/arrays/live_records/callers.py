"""Find the calls whose record can lie in one place on the caller's stack, however often they are made."""

from collections import defaultdict

from numba.core import ir, types

from kshim.ir.hints import State, Stmt, TypeMap
from kshim.ir.numba.callees import statements_of
from kshim.ir.numba.code import Liveness, expression
from kshim.rules.numba.arrays.live_records.lifetimes import borrows, is_plain
from kshim.rules.numba.arrays.live_records.marks import RECURSES, ROOM
from kshim.rules.numba.arrays.live_records.rooms import SMALL


def mark_calls(state: State) -> None:
    typemap, statements = state.typemap, statements_of(state.func_ir)
    made = [
        s
        for s in statements
        if expression(s, "call") and type(typemap[s.target.name]) is types.Record
        if isinstance(typemap[s.value.func.name], types.Dispatcher)
    ]
    if not made or state.func_ir.is_generator:
        return
    mentions = defaultdict(list)
    for statement in statements:
        for variable in statement.list_vars():
            mentions[variable.name].append(statement)
    live, is_given_taken = Liveness(state.func_ir.blocks).before, False
    for call in made:
        names = _holders(typemap, mentions, call.target.name)
        if not names or names & live[id(call)]:
            continue
        if not any(isinstance(s, ir.Return) for name in names for s in mentions[name]):
            if typemap[call.target.name].size <= SMALL or state.func_id not in RECURSES:
                ROOM[call] = "own"
        elif state.return_type == typemap[call.target.name] and not is_given_taken:
            ROOM[call], is_given_taken = "given", True


def _holders(typemap: TypeMap, mentions: dict[str, list[Stmt]], first: str) -> set[str]:
    """The variables that may hold the record's address. Empty if something else may keep it."""
    names, waiting = {first}, [first]
    while waiting:
        for statement in mentions[waiting.pop()]:
            target = statement.target.name if isinstance(statement, ir.Assign) else None
            # An array takes a copy of a record, but a new one may be a view of a field.
            given = (typemap.get(each.name) for each in statement.list_vars() if each.name != target)
            if not all(is_plain(kind) or isinstance(kind, types.Array) for kind in given):
                return set()
            if target is None or target in names:
                continue
            if borrows(typemap[target]):
                names.add(target)
                waiting.append(target)
            elif not is_plain(typemap[target]):
                return set()
    return names
