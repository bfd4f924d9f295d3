"""Array statements that Numba has turned into parallel loops."""

from numba.parfors.parfor import Parfor

from kshim.ir.hints import State, Stmt
from kshim.ir.numba import loops
from kshim.ir.numba.aliasing import Aliases
from kshim.ir.numba.code import walk
from kshim.ir.numba.reading import read_code
from kshim.ir.numba.views import Views
from kshim.memory.routines import Walk
from kshim.rules.numba.dataflow.snapshot_overlapping_sources.need import may_meet
from kshim.rules.numba.support import snapshots

_ARRAY_STATEMENTS = ("setitem", "inplace_binop", "stencil")


def _is_array_statement(statement: Stmt) -> bool:
    return isinstance(statement, Parfor) and statement.patterns[0][0] in _ARRAY_STATEMENTS


def protect(state: State) -> bool:
    blocks = state.func_ir.blocks
    if not any(map(_is_array_statement, walk(blocks))):
        return False
    aliases = Aliases(read_code(blocks, state.typemap))
    outermost = {id(statement) for block in blocks.values() for statement in block.body}
    found = []
    for loop, views in Views.along(aliases.code, filter(_is_array_statement, walk(blocks)), True):
        # A loop within a parallel loop runs on one thread, from first to last.
        itemwise = Walk.ITEMWISE if id(loop) in outermost else Walk.ORDERED
        order = Walk.ANY if loop.patterns[0][0] == "stencil" else itemwise
        accesses = loops.accesses(aliases.code, loop)
        sources = dict.fromkeys(access.name for access in accesses if not access.write)
        for target in (access.name for access in accesses if access.write):
            found += [(loop, s, target, order) for s in sources if may_meet(aliases, views, s, target, order)]
    for loop, source, target, order in found:
        snapshots.take_for_loop(state, loop, loop, source, target, order)
    return bool(found)
