"""Run a numba-dpex ``prange`` loop from its start, not from zero.

Trigger: in a ``@dpjit`` function, a ``prange`` whose start is not the constant 0. numba-dpex launches
one work-item for every index below the stop, and uses the work-item's number as the index.

Before::

    for i in prange(start, stop):
        body(i)

After::

    for k in prange(max(stop - start, 0)):
        body(start + k)

Meaning is kept because both loops visit the same indices, once each. The change is made after loops
have been fused, so it costs no fusion.

To avoid it: Start the `prange` at zero, and add the offset in its body.
"""

import operator
from typing import Any

from numba.core import cgutils, ir
from numba.core.ir_utils import find_const, guard

from kshim.core.cures import Pass
from kshim.ir.hints import Builder, Func, Parfor, State, Value
from kshim.rules.numba_dpex.support import loops
from kshim.rules.wrapping import around

ID = "honor-prange-start"
GROUP = "miscompilation"


def _count_from_zero(state: State) -> bool:
    late = [
        (loop, nest)
        for loop in loops.device_loops(state)
        for nest in loop.loop_nests
        if not _is_zero(state, nest.start)
    ]
    for loop, nest in late:
        _shift(state, loop, nest)
    return bool(late)


def _is_zero(state: State, bound: Any) -> bool:
    return bool((guard(find_const, state.func_ir, bound) if isinstance(bound, ir.Var) else bound) == 0)


def _shift(state: State, loop: Parfor, nest: Any) -> None:
    host, index = loops.before_launch(state, loop), nest.index_variable
    start, stop = loops.signed(host, nest.start), loops.signed(host, nest.stop)
    count = host.call(max, [host.binop(operator.sub, stop, start), host.integer(0)])
    with loops.at_kernel_start(state, loop) as kernel:
        counter = kernel.variable(state.typemap[index.name], "counter")
        kernel.body.append(ir.Assign(kernel.binop(operator.add, start, counter), index, loop.loc))
    loops.pass_to_kernel(loop, start)
    nest.index_variable, nest.start, nest.stop = counter, 0, count


def _allow_empty(self: object, builder: Builder, size: Value, *args: object, original: Func) -> object:
    """A reduction over a short range has no partial sums, and allocating no bytes counts as a failure."""
    return original(self, builder, builder.select(cgutils.is_null(builder, size), size.type(1), size), *args)


CURES = (
    Pass(anchor=loops.LAST_PARFOR_PASS, run=_count_from_zero, where="after"),
    around("numba_dpex.core.runtime.context:DpexRTContext.meminfo_alloc", _allow_empty, None),
)
