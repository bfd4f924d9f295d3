"""An array that is made from a comprehension over an empty range has no items.

Numba allocates `stop - start` of them, even if that is negative.

Before::

    np.array([f(i) for i in range(n - 1)])      # n - 1 items

After::

    np.array([f(i) for i in range(n - 1)])      # max(n - 1, 0) items

This covers a length that is a difference. Any other keeps its variable, so that parallel loops still fuse.

To avoid it: Keep the end of the range from passing its start, with `max`.
"""

import operator
from itertools import pairwise
from typing import Any

import numpy as np
from numba.core import inline_closurecall, ir
from numba.core.ir_utils import get_definition, guard

from kshim.core import journal
from kshim.ir.hints import FlowLoop, Func, FuncIR, Var
from kshim.ir.numba.callees import define_before
from kshim.rules.numba.support.retyping import call_before, operator_of
from kshim.rules.wrapping import around

ID = "empty-comprehensions"
GROUP = "miscompilation"
AFTER = {"safe-list-to-array": "it mends only the allocations that Numba is allowed to make"}
_SHAPE = "size_tuple"
"""How Numba's name for the shape of the new array starts."""


def _clamp(func_ir: FuncIR, length: Var) -> Var:
    """A new variable, which is assigned wherever the length is."""
    block, following = next(
        (block, following)
        for block in func_ir.blocks.values()
        for each, following in pairwise(block.body)
        if isinstance(each, ir.Assign) and each.target.name == length.name
    )
    zero = define_before(func_ir, block, following, ir.Const(0, following.loc))
    # Between unsigned bounds, the difference has wrapped round.
    signed = call_before(func_ir, block, following, np.intp, [length])
    return call_before(func_ir, block, following, max, [signed, zero])


def _is_a_row(func_ir: FuncIR, loop: FlowLoop) -> bool:
    """Whether the loop's list becomes an item of an outer comprehension's array."""
    end = func_ir.blocks[min(loop.exits)]
    found = guard(inline_closurecall._find_arraycall, func_ir, end)
    return bool(found) and isinstance(end.body[found[1]], ir.SetItem)


def _inline_arraycall(
    func_ir: FuncIR, cfg: Any, visited: Any, loop: FlowLoop, *args: Any, original: Func, **kwargs: object
) -> bool:
    if not len(loop.entries) == len(loop.exits) == 1:
        return original(func_ir, cfg, visited, loop, *args, **kwargs)
    entry, is_a_row = func_ir.blocks[min(loop.entries)], _is_a_row(func_ir, loop)
    written = {each.target.name for each in entry.find_insts(ir.Assign)}
    changed = original(func_ir, cfg, visited, loop, *args, **kwargs)
    added = [each for each in entry.find_insts(ir.Assign) if each.target.name not in written]
    for shape in (each for each in added if each.target.name.startswith(_SHAPE)):
        (length,) = shape.value.items
        if operator_of(guard(get_definition, func_ir, length)) is operator.sub:
            # Numba needs the length of the rows before the outer loop starts.
            source = get_definition(func_ir, length, lhs_only=True) if is_a_row else length
            shape.value.items[0] = _clamp(func_ir, source)
            journal.fired(ID, at=shape.loc)
    return changed


CURES = (around("numba.core.inline_closurecall:_inline_arraycall", _inline_arraycall),)
