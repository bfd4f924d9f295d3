"""An array that a parallel loop sums into survives when the loop runs more than once.

After the loop, Numba combines the threads' results in a temporary variable and copies that to the program's
variable, without counting the second reference. The next time round an enclosing loop, the temporary
releases the array, which the program still uses.

Before::

    for step in range(3):
        for i in prange(len(m)):
            total += m[i]       # freed in the second step

After::

    combined = combine(total, results_of_threads)
    total = combined            # counted
    del combined

Reductions of numbers, and loops that run once, are left alone.

To avoid it: Move the parallel loop into a function that the outer loop calls, or compile without
`parallel=True`.
"""

from typing import Any

from numba.core import ir
from numba.core.analysis import compute_cfg_from_blocks

from kshim.core import journal
from kshim.ir.hints import Blocks, Func, Lower, Parfor, Stmt, Var
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "counted-reduction-arrays"
GROUP = "miscompilation"
_LOWERING = "numba.parfors.parfor_lowering"
_counts_copies = Note[bool]("counts_copies")


def _runs_repeatedly(blocks: Blocks, parfor: Parfor) -> bool:
    loops = compute_cfg_from_blocks(blocks).loops().values()
    return any(each is parfor for loop in loops for label in loop.body for each in blocks[label].body)


def _combine(
    parfor: Parfor,
    redarrs: dict[str, Var],
    lowerer: Lower,
    parfor_reddict: Any,
    *rest: object,
    original: Func,
) -> None:
    models, blocks = lowerer.context.data_model_manager, lowerer.func_ir.blocks
    counted = [name for name in redarrs if models[lowerer.typeof(name)].contains_nrt_meminfo()]
    if not counted or not _runs_repeatedly(blocks, parfor):
        return original(parfor, redarrs, lowerer, parfor_reddict, *rest)
    _counts_copies[lowerer] = True
    original(parfor, redarrs, lowerer, parfor_reddict, *rest)
    _counts_copies[lowerer] = False
    released = {each.value for block in blocks.values() for each in block.find_insts(ir.Del)}
    for name in counted:
        assigned = {name, *(step.target.name for step in parfor_reddict[name].reduce_nodes)}
        for temporary in sorted(assigned - released):
            lowerer.delvar(temporary)
    journal.fired(ID, f"the loop on line {parfor.loc.line}", at=parfor.loc)


def _count(lowerer: Lower, name: str) -> None:
    if _counts_copies.get(lowerer):
        lowerer.incref(lowerer.typeof(name), lowerer.loadvar(name))


def _copy(lowerer: Lower, inst: Stmt, *, original: Func) -> bool:
    if isinstance(inst, ir.Assign) and isinstance(inst.value, ir.Var):
        _count(lowerer, inst.value.name)
    return original(lowerer, inst)


def _copy_to_other_version(
    parfor: Parfor, lowerer: Lower, inst: Stmt, redvar_name: str, *, original: Func
) -> bool:
    copied = original(parfor, lowerer, inst, redvar_name)
    if copied:
        _count(lowerer, redvar_name)
    return copied


CURES = (
    around(f"{_LOWERING}:_parfor_lowering_finalize_reduction", _combine, ("parfor", "redarrs", "lowerer")),
    around(f"{_LOWERING}:_lower_var_to_var_assign", _copy),
    around(
        f"{_LOWERING}:_fix_redvar_name_ssa_mismatch", _copy_to_other_version, ("parfor", "lowerer", "inst")
    ),
)
