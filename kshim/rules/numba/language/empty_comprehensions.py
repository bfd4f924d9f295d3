"""An array that is made from a comprehension over an empty range has no items.

Numba allocates `stop - start` of them, even if that is negative.

Before::

    np.array([f(i) for i in range(n - 1)])      # n - 1 items

After::

    np.array([f(i) for i in range(n - 1)])      # max(n - 1, 0) items

This covers a length that is a difference. Any other keeps its variable, so that parallel loops still fuse.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import ir
from numba.core.ir_utils import get_definition, guard

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.numba.callees import define_before
from kshim.rules.numba.support.retyping import call_before, operator_of

_SHAPE = "size_tuple"
"""How Numba's name for the shape of the new array starts."""


def _clamp_lengths(func_ir: Any, block: Any) -> None:
    for statement in [each for each in block.find_insts(ir.Assign) if each.target.name.startswith(_SHAPE)]:
        sizes = statement.value.items if getattr(statement.value, "op", "") == "build_tuple" else []
        if sizes and operator_of(guard(get_definition, func_ir, sizes[0])) is operator.sub:
            zero = define_before(func_ir, block, statement, ir.Const(0, statement.loc))
            # Between unsigned bounds, the difference has wrapped round.
            signed = call_before(func_ir, block, statement, np.intp, [sizes[0]])
            sizes[0] = call_before(func_ir, block, statement, max, [signed, zero])
            journal.fired("empty-comprehensions", at=statement.loc)


def _wrap(original: Callable[..., bool]) -> Callable[..., bool]:
    def inline_arraycall(func_ir: Any, cfg: Any, visited: Any, loop: Any, *args: Any, **kwargs: Any) -> bool:
        changed = original(func_ir, cfg, visited, loop, *args, **kwargs)
        for label in loop.entries if changed else ():
            _clamp_lengths(func_ir, func_ir.blocks[label])
        return changed

    return inline_arraycall


CURES = (
    Patch("numba.core.inline_closurecall:_inline_arraycall", ("func_ir", "cfg", "visited", "loop"), _wrap),
)
