"""A subscript that starts as the index of a `prange`, and may then be changed, has the changed value.

Numba puts the loop's unsigned index in place of each copy of it in a subscript, though a branch or an inner
loop has assigned to the copy since.

Before::

    for i in prange(n):
        j = i
        if i > 0: j = i - 1
        out[i] = a[i]           # written as: a[j]

After::

    for i in prange(0, n):      # a loop with a start has a signed index, and keeps its subscripts
        ...
        out[i] = a[j]
"""

from typing import Any

from numba import prange
from numba.core import ir
from numba.core.analysis import compute_cfg_from_blocks

from kshim.core.cures import Pass
from kshim.ir.numba.callees import calls_to
from kshim.rules.numba.support.pranges import prange_of, write_start


def _reached(names: set[str], assignments: list[Any], *ops: str) -> set[str]:
    """These variables, and those that get their values by plain copies or by these operations."""
    steps = [s for s in assignments if isinstance(s.value, ir.Var) or getattr(s.value, "op", None) in ops]
    while new := {s.target.name for s in steps if any(v.name in names for v in s.list_vars())} - names:
        names = names | new
    return names


def _subscript(statement: Any) -> Any:
    node = statement.value if isinstance(statement, ir.Assign) else statement
    is_access = isinstance(node, ir.SetItem | ir.DelItem) or getattr(node, "op", None) == "getitem"
    return node.index.name if is_access else None


def _is_reassigned(blocks: Any, loop: Any) -> bool:
    statements = [each for label in loop.body for each in blocks[label].body]
    assignments = [each for each in statements if isinstance(each, ir.Assign)]
    header = list(blocks[loop.header].find_insts(ir.Assign))
    index = {each.target.name for each in header if getattr(each.value, "op", None) == "pair_first"}
    copies = _reached(index, assignments)
    merged = _reached(copies, assignments, "phi") - copies
    return not _reached(merged, assignments, "build_tuple").isdisjoint(map(_subscript, statements))


def _run(state: Any) -> bool:
    func_ir = state.func_ir
    calls = list(calls_to(func_ir, prange)) if state.flags.auto_parallel.enabled else []
    changed = False
    for loop in compute_cfg_from_blocks(func_ir.blocks).loops().values() if calls else ():
        call = prange_of(func_ir, func_ir.blocks[loop.header])
        if call and len(call.args) == 1 and _is_reassigned(func_ir.blocks, loop):
            write_start(func_ir, *next(each for each in calls if each[1].value is call))
            changed = True
    return changed


CURES = (Pass("numba.core.typed_passes:NopythonTypeInference", _run),)
