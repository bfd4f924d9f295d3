"""A variable that a `literal_unroll` loop assigns has that value at a `return` or after a `break`.

Numba renames the variables of each copy of the loop's body, unless the next turn reads them. The code at the
loop's exits still reads the old name.

Before::

    for part in literal_unroll(parts):
        n_1 = len(part)
        if n_1 > 2: return n    # its value from before the loop

After::

    for part in literal_unroll(parts):
        n = len(part)
        if n > 2: return n

A variable that would get values of several types is left as Numba compiles it, since their common type would
reach the function's result.

To avoid it: Read the variable after the loop too.
"""

from typing import Any

from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks, compute_live_map, compute_use_defs

from kshim.core import contract, journal
from kshim.core.cures import Pass
from kshim.ir.hints import Func, State
from kshim.ir.numba.callees import statements_of
from kshim.rules.numba.support.retyping import INFERENCE
from kshim.rules.numba.support.uses import merged
from kshim.rules.wrapping import around

ID = "unrolled-exits"
GROUP = "miscompilation"


def _unroll_loop(self: Any, state: State, loop_info: Any, *, original: Func) -> None:
    blocks, loop = state.func_ir.blocks, loop_info.loop
    uses = compute_use_defs(blocks)
    live = compute_live_map(compute_cfg_from_blocks(blocks), blocks, uses.usemap, uses.defmap)
    # Numba keeps the names that it takes to be alive at the start of the loop.
    kept = state.func_ir.variable_lifetime.livemap
    if missing := set().union(*(live[label] for label in loop.exits)) - kept[loop.header]:
        journal.fired(ID, ", ".join(sorted(missing)))
        contract.put_on_trial(ID)
        state.metadata.setdefault(ID, set()).update(missing)
        kept[loop.header] = kept[loop.header] | missing
    original(self, state, loop_info)


def _mixes_types(state: State, names: set[str]) -> bool:
    assignments = (each for each in statements_of(state.func_ir) if isinstance(each, ir.Assign))
    return any(
        types.unliteral(state.typemap[source.name]) != types.unliteral(state.typemap[each.target.name])
        for each in assignments
        if each.target.name.partition(".")[0] in names and not isinstance(each.value, ir.Var)
        for source in merged(each.value)
    )


def _check_types(state: State) -> bool:
    kept = state.metadata.get(ID)
    if kept and _mixes_types(state, {name.partition(".")[0] for name in kept}):
        contract.withdraw(ID, "a variable would get another type")
    return False


CURES = (
    around("numba.core.untyped_passes:MixedContainerUnroller.unroll_loop", _unroll_loop),
    Pass(INFERENCE, _check_types, "after"),
)
