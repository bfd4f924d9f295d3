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

If all the other values are unsigned, the subscript stays unsigned too.
"""

import operator
from typing import Any

import numpy as np
from numba import prange
from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks

from kshim.ir.numba.callees import calls_to, define_before
from kshim.rules.numba.support.pranges import prange_of
from kshim.rules.numba.support.retyping import call_before, retyping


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


def _index_copies(header: Any, assignments: list[Any]) -> set[str]:
    made = (each for each in header.find_insts(ir.Assign) if getattr(each.value, "op", None) == "pair_first")
    return _reached({each.target.name for each in made}, assignments)


def _meets_only_unsigned(typemap: Any, copies: set[str], assignments: list[Any]) -> bool:
    """Whether all that is merged with the index is unsigned, and so is never a negative subscript."""
    merged = _reached(copies, assignments, "phi")
    phis = (s.value for s in assignments if s.target.name in merged and getattr(s.value, "op", None) == "phi")
    others = {each.name for phi in phis for each in phi.incoming_values if isinstance(each, ir.Var)} - merged
    return all(isinstance(typemap[name], types.Integer) and not typemap[name].signed for name in others)


def _merges(header: Any, copies: set[str], statements: list[Any]) -> list[tuple[Any, int]]:
    """Each merge of values that leads to a subscript, with the place of a copy of the index among them."""
    assignments = [each for each in statements if isinstance(each, ir.Assign)]
    subscripts = set(map(_subscript, statements))
    return [
        (statement, at)
        for statement in assignments
        if getattr(statement.value, "op", None) == "phi"
        and not any(statement is each for each in header.body)
        for at, value in enumerate(statement.value.incoming_values)
        if isinstance(value, ir.Var) and value.name in copies
        if _reached({statement.target.name}, assignments, "phi", "build_tuple") & subscripts
    ]


def _convert(func_ir: Any, merge: Any, at: int, keeps_type: bool) -> None:
    values, block = merge.value.incoming_values, func_ir.blocks[merge.value.incoming_blocks[at]]
    if keeps_type:
        define_before(func_ir, block, block.terminator, ir.Expr.unary(operator.pos, values[at], merge.loc))
    else:
        call_before(func_ir, block, block.terminator, np.intp, [values[at]])
    # Numba refuses the loop if a copy of its index is assigned from a variable of another name.
    values[at] = block.body[-2].target = block.scope.redefine(merge.target.unversioned_name, merge.loc)


def _edit(state: Any) -> bool:
    func_ir, edits = state.func_ir, []
    is_parallel = state.flags.auto_parallel.enabled and any(calls_to(func_ir, prange))
    for loop in compute_cfg_from_blocks(func_ir.blocks).loops().values() if is_parallel else ():
        header = func_ir.blocks[loop.header]
        if (call := prange_of(func_ir, header)) and len(call.args) == 1:
            statements = [each for label in loop.body for each in func_ir.blocks[label].body]
            assignments = [each for each in statements if isinstance(each, ir.Assign)]
            copies = _index_copies(header, assignments)
            keeps_type = _meets_only_unsigned(state.typemap, copies, assignments)
            edits += [(*merge, keeps_type) for merge in _merges(header, copies, statements)]
    for edit in edits:
        _convert(func_ir, *edit)
    return bool(edits)


CURES = (retyping("reassigned-prange-index", _edit),)
