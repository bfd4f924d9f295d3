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
"""

from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks

from kshim.ir.numba.callees import define_before, value_of
from kshim.rules.numba.support.pranges import prange_of
from kshim.rules.numba.support.retyping import retyping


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


def _is_rebound(state: Any, carried: Any, inside: dict[str, Any]) -> bool:
    """Whether an array expression lies on a way from the variable, round the loop, to itself."""
    waiting, seen = [(each.name, False) for each in _sources(state.func_ir, carried.value)[0]], set()
    while waiting:
        name, is_new = step = waiting.pop()
        if name == carried.target.name and is_new:
            return True
        if step not in seen and name in inside and isinstance(state.typemap.get(name), types.Array):
            seen.add(step)
            sources, makes_new = _sources(state.func_ir, inside[name])
            waiting += [(each.name, is_new or makes_new) for each in sources]
    return False


def _edit(state: Any) -> bool:
    if not state.flags.auto_parallel.enabled:
        return False
    func_ir, blocks, calls = state.func_ir, state.func_ir.blocks, []
    for loop in compute_cfg_from_blocks(blocks).loops().values():
        header = blocks[loop.header]
        carried = [s for s in header.find_insts(ir.Assign) if getattr(s.value, "op", "") == "phi"]
        arrays = [s for s in carried if isinstance(state.typemap.get(s.target.name), types.Array)]
        if arrays and (call := prange_of(func_ir, header)):
            inside = {s.target.name: s.value for at in loop.body for s in blocks[at].find_insts(ir.Assign)}
            calls += [call] if any(_is_rebound(state, array, inside) for array in arrays) else []
    for block in blocks.values() if calls else ():
        for statement in [s for s in block.find_insts(ir.Assign) if any(s.value is call for call in calls)]:
            serial = ir.Global("range", range, statement.loc)
            statement.value.func = define_before(func_ir, block, statement, serial)
    return bool(calls)


CURES = (retyping("rebound-array-reductions", _edit),)
