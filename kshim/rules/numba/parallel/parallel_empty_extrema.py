"""Parallel `min`, `max`, `argmin` and `argmax` refuse every empty array.

Under `parallel=True`, Numba tests only the first dimension. For an array of shape `(3, 0)` it then returns
the value that its loop starts from, such as `-inf`, where NumPy raises `ValueError`.

Before::

    max_checker(len(a))

After::

    max_checker(a.shape[0] * a.shape[1])

The sizes come from the bounds of the loop, so it still fuses with its neighbours.

To avoid it: Test `a.size` first.
"""

import operator
from collections.abc import Iterator
from typing import Any

from numba.core import ir
from numba.parfors import parfor

from kshim.core.cures import Pass
from kshim.ir.hints import State
from kshim.ir.numba.callees import op_of
from kshim.ir.numba.emit import Emitter, insert

ID = "parallel-empty-extrema"
GROUP = "miscompilation"


def _checks(state: State) -> Iterator[tuple[Any, Any, Any]]:
    """Each loop that begins with a call, the call's statement, and the function."""
    for block in state.func_ir.blocks.values():
        for loop in block.find_insts(parfor.Parfor):
            for statement in list(loop.init_block.find_insts(ir.Assign)):
                if op_of(statement) == "call":
                    kind = state.typemap[statement.value.func.name]
                    yield loop, statement, getattr(kind, "typing_key", None)


def _test_every_dimension(state: State) -> bool:
    changed = False
    for loop, statement, function in _checks(state):
        first, *others = (nest.stop for nest in loop.loop_nests)
        emit = Emitter.of(state, statement.target)
        if function in (parfor.argmin_checker, parfor.argmax_checker):
            size = emit.integer(first)  # this loop goes over the flattened array
        elif function in (parfor.min_checker, parfor.max_checker) and others:
            items = first
            for length in others:
                items = emit.binop(operator.mul, items, length)
            size = emit.binop(operator.add, emit.binop(operator.sub, statement.value.args[0], first), items)
        else:
            continue
        statement.value.args = [size]
        insert(loop.init_block, statement, before=emit.body)
        changed = True
    return changed


CURES = (Pass("numba.core.typed_passes:ParforPass", _test_every_dimension, "after"),)
