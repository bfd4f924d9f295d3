"""An array that a `prange` updates as `total = total + row` gets every term.

Numba takes `total += row` for a reduction. In the longer form it turns the sum into an inner loop first, no
longer sees the reduction, and leaves `total` as it was.

Before::

    for i in prange(n):
        total = total + m[i]

After::

    for i in range(n):
        total = total + m[i]

The loop runs in order, since each step makes a new array whose shape and aliases an in-place update would not
keep. Write `+=` to have it run in parallel.

That would also change the last bits of a sum of floats in the loop, and the sign of an index that meets a
`uint64` or goes to a helper. So such a loop stays parallel if the program may have no use for the array. If
only some iterations update the array, it stays parallel too, and the first that really changes an item raises
`ValueError`. A `prange` that Numba runs in order anyway is left alone.

To avoid it: Write `total += row`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import prange
from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks

from kshim.core.cures import Pass
from kshim.ir.hints import Block, Expr, FlowGraph, FuncIR, State, Stmt
from kshim.ir.numba.callees import calls_to, value_of
from kshim.ir.numba.emit import Emitter, insert
from kshim.rules.numba.support import pranges, serial_loops
from kshim.rules.numba.support.arguments import is_inexact
from kshim.rules.numba.support.jitable import jitable

ID = "rebound-array-reductions"
GROUP = "miscompilation"
AFTER = {"exact-parallel-reduce": "a loop that has become serial has no reduction to mend"}


@jitable
def _refuse_change(old: Any, new: Any, line: int) -> None:
    if old.shape != new.shape or ((old != new) & ((old == old) | (new == new))).any():
        raise ValueError("a prange loses the array that is assigned on this line; update it with +=", line)


def _sources(func_ir: FuncIR, value: Expr) -> tuple[list[Any], bool]:
    """The variables that an array comes from, and whether it is a new array."""
    if isinstance(value, ir.Var):
        return [value], False
    op = value.op if isinstance(value, ir.Expr) else None
    if op == "phi":
        return [each for each in value.incoming_values if isinstance(each, ir.Var)], False
    if op == "call" and isinstance(function := value_of(func_ir, value.func), np.ufunc):
        return list(value.args), len(value.args) == function.nin
    return (
        (value.list_vars(), op != "inplace_binop")
        if op in ("binop", "unary", "inplace_binop")
        else ([], False)
    )


def _updates(state: State, carried: Stmt, inside: dict[str, Stmt]) -> Iterator[Any]:
    """The last array expression on each way from the variable, round the loop, to itself."""
    waiting = [(each.name, "") for each in _sources(state.func_ir, carried.value)[0]]
    seen = set(waiting)
    for name, update in waiting:
        if name == carried.target.name:
            yield from [inside[update]] if update else ()
        elif name in inside and isinstance(state.typemap.get(name), types.Array):
            sources, is_new = _sources(state.func_ir, inside[name].value)
            new = sorted({(each.name, update or (name if is_new else "")) for each in sources} - seen)
            seen.update(new)
            waiting += new


def _mend(state: State, cfg: FlowGraph, nest: list[pranges.ParallelLoop]) -> bool:
    from kshim.ir.numba.discards import Discards
    from kshim.ir.numba.reading import read_code

    blocks, loop = state.func_ir.blocks, nest[0].loop
    inside = {s.target.name: s for at in loop.body for s in blocks[at].find_insts(ir.Assign)}
    carried = [s for s in blocks[loop.header].find_insts(ir.Assign) if getattr(s.value, "op", "") == "phi"]
    arrays = (s for s in carried if isinstance(state.typemap.get(s.target.name), types.Array))
    found = [(array, update) for array in arrays for update in _updates(state, array, inside)]
    if not found:
        return False
    outside = {v.name for at in blocks.keys() - loop.body for s in blocks[at].body for v in s.list_vars()}
    others = [each for each in carried if not any(each is array for array, _ in found)]
    found = [pair for pair in found if pair[0].target.name in outside]
    if found and (
        any(is_inexact(state.typemap[each.target.name]) for each in others)
        or serial_loops.has_inner_sums(state, nest)
        or serial_loops.relying_on_unsigned(state, nest)
    ):
        discards = Discards(read_code(blocks, state.typemap))
        found = [pair for pair in found if not discards.may_drop(pair[0], loop.exits)]
        homes = {id(s): at for at in loop.body for s in blocks[at].body}
        ends = [cfg.dominators()[at] for at, _ in cfg.predecessors(loop.header) if at in loop.body]
        if not any(all(homes[id(update)] in end for end in ends) for _, update in found):
            for array, update in found:
                _watch(state, blocks[homes[id(update)]], array.target, update)
            return bool(found)
    if found:
        serial_loops.run_in_order(state, nest)
    return bool(found)


def _watch(state: State, block: Block, old: Any, update: Any) -> None:
    emitter = Emitter.of(state, update.target)
    emitter.call(_refuse_change, [old, update.target, emitter.integer(update.loc.line)])
    insert(block, update, after=emitter.body)


def _run(state: State) -> bool:
    func_ir = state.func_ir
    # Numba also runs the pass on an overload that it inlines, and then gives it no flags.
    if not ("flags" in state and state.flags.auto_parallel.prange and any(calls_to(func_ir, prange))):
        return False
    cfg = compute_cfg_from_blocks(func_ir.blocks)
    loops = pranges.parallel_loops(func_ir, cfg)
    inner = {label for each in loops for label in each.loop.body - {each.loop.header}}
    outermost = [each for each in loops if each.function is prange and each.loop.header not in inner]
    return sum(_mend(state, cfg, pranges.nest_of(each, loops)) for each in outermost) > 0


CURES = (
    Pass("numba.core.typed_passes:PreLowerStripPhis", _run),
    serial_loops.NO_WARNING,
    serial_loops.DIVISION,
)
