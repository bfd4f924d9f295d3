"""An array statement whose source overlaps its target gives NumPy's result.

Trigger: an in-place operator, a NumPy function, gufunc or stencil with an output, or under ``parallel=True``
a slice assignment, whose source may be another view of its target; or a store whose index array may be,
where NumPy reads that first. Numba's loop then reads items that it has already overwritten.

Before::

    m += m.T

After::

    source = m.T
    m += source.copy() if overlap(source, m) else source

NumPy defines these statements as though the source were read in full first. The test compares addresses at
run time. Nothing is copied for the same view, for arrays that share no item, or where the loop reads each
item before it writes it. With `_nrt=False`, a copy comes from `malloc`. The source is read first even in
`v[::2] = v[:3]`, where NumPy reads items that it has overwritten.

To avoid it: Copy the source first, as in `a += b.copy()`.
"""

from typing import Any

import numpy as np
from numba.core import ir, types
from numba.core.cpu import CPUContext
from numba.parfors.parfor import Parfor

from kshim.core import journal
from kshim.core.cures import Pass, Patch
from kshim.ir.hints import Array, Func, State, Stencil, Stmt, Type, TypeMap
from kshim.ir.numba.callees import op_of
from kshim.memory.layout import View
from kshim.rules.numba.support import snapshot_cures

ID = "snapshot-overlapping-sources"
GROUP = "miscompilation"
CURED_BY_A_COPY = True
AFTER = {
    "stride-aware-indexing": "it goes by the true layouts",
    "parallel-empty-extrema": "it must see every statement of the loops",
    "ordered-ufunc-loops": "it chooses between launchers that are already cured",
    "raise-from-threads": "each version of a loop must report its errors",
    "signed-fused-index": "each version of a loop needs the signed index",
    "parallel-zero-division": "each version of a function needs the checks",
}


def _protect_loops(state: State) -> bool:
    blocks = state.func_ir.blocks.values()
    if not (isinstance(state.targetctx, CPUContext) and any(any(b.find_insts(Parfor)) for b in blocks)):
        return False
    from kshim.rules.numba.dataflow.snapshot_overlapping_sources import in_loops

    return in_loops.protect(state)


def _arrays_in(kind: Type) -> int:
    if isinstance(kind, types.Optional):
        kind = kind.type
    return sum(map(_arrays_in, kind)) if isinstance(kind, types.BaseTuple) else isinstance(kind, types.Array)


def _uses_two_arrays(typemap: TypeMap, statement: Stmt) -> bool:
    """A quick look, since every function that Numba compiles comes by here."""
    if isinstance(statement, ir.SetItem):
        used = [statement.target, statement.index]
    elif op_of(statement) in ("inplace_binop", "call"):
        used = statement.value.list_vars()
    else:
        return False
    return sum(_arrays_in(typemap.get(var.name)) for var in used) > 1


def _protect_statements(state: State) -> bool:
    blocks = state.func_ir.blocks.values()
    candidates = [(b, s) for b in blocks for s in b.body if _uses_two_arrays(state.typemap, s)]
    if not (candidates and isinstance(state.targetctx, CPUContext)):
        return False
    from kshim.rules.numba.dataflow.snapshot_overlapping_sources import in_statements

    return in_statements.protect(state, candidates)


def _protect_stencil(original: Func) -> Func:
    """For a stencil that Python calls."""

    def unshared(operand: Array, out: Array | None) -> Any:
        views = [
            View.of(array, array.ctypes.data) for array in (operand, out) if isinstance(array, np.ndarray)
        ]
        if len(views) < 2 or not views[0].overlaps(views[1]):
            return operand
        journal.fired(ID, "a stencil's input lay on its output, and was copied")
        return operand.copy()

    def call(self: Stencil, *args: Any, **kwargs: Any) -> Any:
        return original(self, *[unshared(operand, kwargs.get("out")) for operand in args], **kwargs)

    return call


CURES = (
    Patch("numba.stencils.stencil:StencilFunc.__call__", ("self", "args"), _protect_stencil),
    Pass("numba.core.typed_passes:ParforPass", _protect_loops, "after", guards=True),
    Pass("numba.core.typed_passes:IRLegalization", _protect_statements, guards=True),
    *snapshot_cures.CURES,
)
