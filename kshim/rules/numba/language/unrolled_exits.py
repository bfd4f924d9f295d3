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
"""

from collections.abc import Callable
from typing import Any

from numba.core.analysis import compute_cfg_from_blocks, compute_live_map, compute_use_defs

from kshim.core import journal
from kshim.core.cures import Patch


def _wrap(original: Callable[[Any, Any, Any], None]) -> Callable[[Any, Any, Any], None]:
    def unroll_loop(self: Any, state: Any, loop_info: Any) -> None:
        blocks, loop = state.func_ir.blocks, loop_info.loop
        uses = compute_use_defs(blocks)
        live = compute_live_map(compute_cfg_from_blocks(blocks), blocks, uses.usemap, uses.defmap)
        # Numba keeps the names that it takes to be alive at the start of the loop.
        kept = state.func_ir.variable_lifetime.livemap
        if missing := set().union(*(live[label] for label in loop.exits)) - kept[loop.header]:
            journal.fired("unrolled-exits", ", ".join(sorted(missing)))
            kept[loop.header] = kept[loop.header] | missing
        original(self, state, loop_info)

    return unroll_loop


_TARGET = "numba.core.untyped_passes:MixedContainerUnroller.unroll_loop"
CURES = (Patch(_TARGET, ("self", "state", "loop_info"), _wrap),)
