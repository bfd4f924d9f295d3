"""`np.array(items)` gets every item that was appended to the list.

Trigger: `np.array(items)` follows a loop that appends to `items`, and the list is also used elsewhere, the
loop can end early, or a dtype is passed by position. Numba keeps only that loop's items. Under
``parallel=True`` it also runs the loop in parallel, although one turn may depend on the last.

Before::

    items = np.empty(n)
    for j in range(n):
        items[j] = -a[j]       # the first loop's items are lost

After::

    items = []
    for i in range(n): items.append(a[i])
    for j in range(n): items.append(-a[j])
    np.array(items)

The program runs as written. Plain comprehensions and append loops are still built in place, and in parallel,
also with a sum beside them, with `len(items)` in or right after the loop, or with a dtype. Where the turns
only might depend on each other, the loop stays parallel if running it in order could change the last bits of
a sum of floats, or what its unsigned index gives with a `uint64`.

To avoid it: Allocate the array, and fill it by index.
"""

from typing import Any

from numba.core import inline_closurecall, ir, ir_utils

from kshim.core import journal
from kshim.ir.hints import FlowGraph, FlowLoop, Func, FuncIR, State
from kshim.ir.notes import Note
from kshim.rules.numba.support import serial_loops
from kshim.rules.wrapping import around

ID = "safe-list-to-array"
GROUP = "miscompilation"
BY_RELEASE = False
IS_APPEND = Note[bool]("is_append")
"""On the store that Numba has put in place of an `append`."""


def _inline_arraycall(
    func_ir: FuncIR,
    cfg: FlowGraph,
    visited: list[int],
    loop: FlowLoop,
    swapped: Any,
    enable_prange: bool = False,
    typed: bool = False,
    *,
    original: Func,
) -> bool:
    def build() -> bool:
        return original(func_ir, cfg, visited, loop, swapped, enable_prange, typed)

    block: Any = func_ir.blocks[next(iter(loop.exits))] if len(loop.exits) == 1 else None
    found = block and ir_utils.guard(inline_closurecall._find_arraycall, func_ir, block)
    if not found:
        return build()
    from kshim.rules.numba.language.safe_list_to_array.lists import Filled

    filled, at = Filled(func_ir, cfg, loop, found[0].name, block, block.body[found[1]]), block.loc
    if reason := filled.objection():
        journal.fired(ID, f"the list that ends on line {at.line} stays a list: {reason}", at=at)
        if enable_prange:
            serial_loops.note(func_ir)
        filled.spell_dtype()
        return False
    if not filled.appends:
        return build()
    if filled.build(build):
        journal.fired(ID, f"the array of line {at.line} has the list's length and dtype", at=at)
    return True


def _run(self: State, *, original: Func) -> None:
    """Only types tell what a turn writes."""
    named = (s.value for block in self.func_ir.blocks.values() for s in block.find_insts(ir.Assign))
    if any(isinstance(value, ir.Global) and value.name == "internal_prange" for value in named):
        from kshim.rules.numba.language.safe_list_to_array import turns

        for at in turns.keep_dependent_loops_serial(self):
            journal.fired(
                ID, f"the loop of line {at.line} stays serial: its turns depend on each other", at=at
            )
    original(self)


CURES = (
    around("numba.core.inline_closurecall:_inline_arraycall", _inline_arraycall),
    around("numba.parfors.parfor:PreParforPass.run", _run),
    serial_loops.NO_WARNING,
    serial_loops.DIVISION,
)
