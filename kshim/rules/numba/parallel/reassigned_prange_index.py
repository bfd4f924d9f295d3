"""A subscript that starts as the index of a `prange`, and may then be changed, has the changed value.

Numba puts the loop's unsigned index in place of each copy of it in a subscript, though a branch or an inner
loop has assigned to the copy since.

Before::

    for i in prange(n):
        j = i
        if i > 0: j = i - 1
        out[i] = a[i]           # written as: a[j]

After::

    for i in prange(n):
        j = np.intp(i)          # no longer a plain copy
        if i > 0: j = i - 1
        out[i] = a[j]
"""

from typing import Any

import numpy as np
from numba import prange
from numba.core import ir
from numba.core.analysis import compute_cfg_from_blocks

from kshim.core.cures import Pass
from kshim.ir.numba.callees import calls_to
from kshim.rules.numba.support.pranges import prange_of
from kshim.rules.numba.support.retyping import call_before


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


def _merges(blocks: Any, loop: Any) -> list[tuple[Any, int]]:
    """Each merge of values that leads to a subscript, with the place of a copy of the index among them."""
    statements = [each for label in loop.body for each in blocks[label].body]
    assignments = [each for each in statements if isinstance(each, ir.Assign)]
    header = list(blocks[loop.header].find_insts(ir.Assign))
    index = {each.target.name for each in header if getattr(each.value, "op", None) == "pair_first"}
    copies, subscripts = _reached(index, assignments), set(map(_subscript, statements))
    return [
        (statement, at)
        for statement in assignments
        if getattr(statement.value, "op", None) == "phi" and not any(statement is each for each in header)
        for at, value in enumerate(statement.value.incoming_values)
        if isinstance(value, ir.Var) and value.name in copies
        if _reached({statement.target.name}, assignments, "phi", "build_tuple") & subscripts
    ]


def _convert(func_ir: Any, merge: Any, at: int) -> None:
    values, block = merge.value.incoming_values, func_ir.blocks[merge.value.incoming_blocks[at]]
    signed = call_before(func_ir, block, block.terminator, np.intp, [values[at]])
    # Numba refuses the loop if a copy of its index is assigned from a variable of another name.
    values[at] = block.scope.redefine(merge.target.unversioned_name, merge.loc)
    block.body[-2].target = values[at]
    func_ir._definitions[values[at].name] = func_ir._definitions.pop(signed.name)


def _run(state: Any) -> bool:
    func_ir, merges = state.func_ir, []
    is_parallel = state.flags.auto_parallel.enabled and any(calls_to(func_ir, prange))
    for loop in compute_cfg_from_blocks(func_ir.blocks).loops().values() if is_parallel else ():
        call = prange_of(func_ir, func_ir.blocks[loop.header])
        merges += _merges(func_ir.blocks, loop) if call and len(call.args) == 1 else []
    for merge, at in merges:
        _convert(func_ir, merge, at)
    return bool(merges)


CURES = (Pass("numba.core.typed_passes:NopythonTypeInference", _run),)
