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

The order would also change the last bits of any sum of floats in the loop. So a loop with such a sum stays
parallel if the program may have no use for the array. If only some iterations update the array, it stays
parallel too, and the first that really changes an item raises `ValueError`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import prange
from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.extending import register_jitable

from kshim.ir.numba.callees import calls_to, define_before, value_of
from kshim.rules.numba.support import serial_loops
from kshim.rules.numba.support.arguments import is_inexact
from kshim.rules.numba.support.pranges import prange_of
from kshim.rules.numba.support.retyping import call_before, retyping


@register_jitable
def _refuse_change(old: Any, new: Any, line: int) -> None:
    if old.shape != new.shape or ((old != new) & ((old == old) | (new == new))).any():
        raise ValueError("a prange loses the array that is assigned on this line; update it with +=", line)


def _sources(func_ir: Any, value: Any) -> tuple[list[Any], bool]:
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


def _updates(state: Any, carried: Any, inside: dict[str, Any]) -> Iterator[Any]:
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


def _sums_floats(state: Any, carried: list[Any], inside: dict[str, Any]) -> bool:
    """Whether the loop has a reduction of floats, or a call that may be one."""
    typemap = state.typemap

    def may_reduce(call: Any) -> bool:
        if getattr(call, "op", "") != "call" or isinstance(value_of(state.func_ir, call.func), np.ufunc):
            return False
        function = typemap[call.func.name]
        given = [getattr(function, "this", None), *(typemap[each.name] for each in call.list_vars())]
        # A jitted helper runs in the same way, whatever its caller does.
        return not isinstance(function, types.Dispatcher) and any(
            isinstance(kind, types.Array) and is_inexact(kind) for kind in given
        )

    return any(is_inexact(typemap[each.target.name]) for each in carried) or any(
        is_inexact(typemap[name]) and may_reduce(statement.value) for name, statement in inside.items()
    )


def _mend(state: Any, cfg: Any, loop: Any, call: Any) -> bool:
    from kshim.ir.numba.code import Code
    from kshim.ir.numba.discards import Discards

    func_ir, blocks = state.func_ir, state.func_ir.blocks
    inside = {s.target.name: s for at in loop.body for s in blocks[at].find_insts(ir.Assign)}
    carried = [s for s in blocks[loop.header].find_insts(ir.Assign) if getattr(s.value, "op", "") == "phi"]
    arrays = (s for s in carried if isinstance(state.typemap.get(s.target.name), types.Array))
    found = [(array, update) for array in arrays for update in _updates(state, array, inside)]
    if not found:
        return False
    outside = {v.name for at in blocks.keys() - loop.body for s in blocks[at].body for v in s.list_vars()}
    others = [each for each in carried if not any(each is array for array, _ in found)]
    found = [pair for pair in found if pair[0].target.name in outside]
    if found and _sums_floats(state, others, inside):
        discards = Discards(Code(blocks, state.typemap))
        found = [pair for pair in found if not discards.may_drop(pair[0], loop.exits)]
        homes = {id(s): at for at in loop.body for s in blocks[at].body}
        ends = [cfg.dominators()[at] for at, _ in cfg.predecessors(loop.header) if at in loop.body]
        if not any(all(homes[id(update)] in end for end in ends) for _, update in found):
            for array, update in found:
                _watch(func_ir, blocks[homes[id(update)]], array.target, update)
            return bool(found)
    if found:
        block, statement = next(pair for pair in calls_to(func_ir, prange) if pair[1].value is call)
        call.func = define_before(func_ir, block, statement, ir.Global("range", range, statement.loc))
        serial_loops.note(func_ir)
        serial_loops.keep_division(blocks[at] for at in loop.body)
    return bool(found)


def _watch(func_ir: Any, block: Any, old: Any, update: Any) -> None:
    following = next(after for each, after in zip(block.body, block.body[1:], strict=False) if each is update)
    line = define_before(func_ir, block, following, ir.Const(update.loc.line, update.loc))
    call_before(func_ir, block, following, _refuse_change, [old, update.target, line])


def _edit(state: Any) -> bool:
    func_ir = state.func_ir
    if not (state.flags.auto_parallel.enabled and any(calls_to(func_ir, prange))):
        return False
    cfg = compute_cfg_from_blocks(func_ir.blocks)
    loops = [(loop, prange_of(func_ir, func_ir.blocks[loop.header])) for loop in cfg.loops().values()]
    return sum(_mend(state, cfg, loop, call) for loop, call in loops if call) > 0


CURES = (retyping("rebound-array-reductions", _edit), serial_loops.NO_WARNING, serial_loops.DIVISION)
