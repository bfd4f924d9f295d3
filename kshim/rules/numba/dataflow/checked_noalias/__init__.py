"""A parallel loop gives the right result when two of its arrays share memory.

Trigger: a parallel loop writes one array and uses another that may be the same memory, and the order of
the two within an iteration matters. Numba marks every array `noalias`, so LLVM reuses stale loads.

Before::

    body(noalias a, noalias b, ...)

After::

    body(a, b, ...)            # its loop is marked parallel, so it is still vectorised

Where `noalias` lets LLVM do more than that, such as in a matrix product, it stays behind a test::

    body(noalias a, noalias b, ...) if apart(a, b) else body(a, b, ...)

The test runs once for each thread's share of the loop. A loop with a single store, which all its loads
feed, cannot be reordered and is left alone.

To avoid it: Compile without `parallel=True` for calls whose arrays share memory.
"""

from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

from numba.core import ir_utils, types

from kshim.core import journal
from kshim.ir.hints import Aliases, Descriptor, Func, Lower, Parfor
from kshim.ir.notes import Note
from kshim.rules.numba.support import launchers, segment_mask
from kshim.rules.numba.support.snapshot_cures import (
    KERNEL,
    KERNEL_PARAMS,
    LOWERING,
    lower_in_versions,
    note_aliases_checked,
)
from kshim.rules.wrapping import around, holding

ID = "checked-noalias"
GROUP = "miscompilation"
AFTER = {"safe-loop-fusion": "it tests the arrays of the loops as they are fused, snapshots included"}
_TUPLE_ITEM = ir_utils.legalize_names(["expanded_tuple_var_"])["expanded_tuple_var_"]
_aliases = Note[Aliases]("launch_aliases")


@dataclass(frozen=True)
class _Launch:
    caller: Any
    line: int
    mask: str | None


_launch: ContextVar[_Launch | None] = ContextVar("launch", default=None)


def _describe_launch(lowerer: Lower, parfor: Parfor) -> _Launch:
    from kshim.ir.numba.aliasing import ANYWHERE, Aliases, Overlap
    from kshim.ir.numba.reading import read_code
    from kshim.ir.numba.views import Views
    from kshim.rules.numba.dataflow.checked_noalias.plan import Caller
    from kshim.rules.numba.support import snapshots

    # Lowering a loop renames its variables, so the function is analysed before its first loop.
    blocks, typemap = lowerer.func_ir.blocks, lowerer.fndesc.typemap
    aliases = _aliases.ensure(lowerer, lambda: Aliases(read_code(blocks, dict(typemap))))
    code, views = aliases.code, Views.at(aliases.code, parfor)
    renamed = ir_utils.legalize_names(set(parfor.params) - set(parfor.redvars) - parfor.races)
    variables = {new: [old] for old, new in renamed.items() if code.holds_memory(old)} | {
        ANYWHERE: [ANYWHERE]
    }
    tuples = [name for name in renamed if isinstance(code.type(name), types.BaseTuple)]
    keys = {new: views.key(snapshots.history(code, old)[0]) for new, (old,) in variables.items()}

    @cache
    def may_overlap(*pair: str) -> bool:
        firsts, seconds = (
            tuples if name.startswith(_TUPLE_ITEM) else variables.get(name, ()) for name in pair
        )
        return any(aliases.overlap(a, b) is not Overlap.NONE for a in firsts for b in seconds)

    def are_same(one: str, other: str) -> bool:
        return one in keys and keys[one] == keys.get(other)

    caller = Caller(may_overlap, are_same, len(parfor.loop_nests), bool(parfor.redvars or parfor.races))
    mask = next((new for old, new in renamed.items() if segment_mask.NAME in old), None)
    return _Launch(caller, parfor.loc.line, mask)


def _create_gufunc(lowerer: Lower, parfor: Parfor, *args: object, original: Func) -> object:
    note_aliases_checked(parfor)
    with holding(_launch, _describe_launch(lowerer, parfor)):
        return original(lowerer, parfor, *args)


def _lower_normal_function(self: Lower, fndesc: Descriptor, *, original: Func) -> None:
    launch = _launch.get()
    if not launch or not launchers.is_loop_kernel(fndesc):
        return original(self, fndesc)
    from kshim.rules.numba.dataflow.checked_noalias import accesses, parallel_loops, plan
    from kshim.rules.numba.support.versions import Assumptions

    chosen = plan.Plan()
    if fndesc.noalias:
        chosen = plan.make(accesses.Kernel(self.blocks, fndesc.typemap, fndesc.args), launch.caller)
    if chosen.tests:
        journal.fired(
            ID,
            f"the loop of line {launch.line} tests whether its arrays overlap",
            at=self.func_ir.loc.with_lineno(launch.line),
            guarded=True,
        )
    elif chosen.shared:
        journal.fired(
            ID,
            f"the loop of line {launch.line} allows for arrays that overlap",
            at=self.func_ir.loc.with_lineno(launch.line),
        )
    known = {launch.mask: segment_mask.ALL} if launch.mask else {}
    assumed = Assumptions({}, known, chosen.shared, chosen.outer_counters, often_broken=bool(chosen.tests))
    for (one, other), walk in chosen.tests.items():
        assumed.add((fndesc.args.index(one),), (fndesc.args.index(other),), walk)
    with parallel_loops.marking(self, chosen):
        return lower_in_versions(self, fndesc, lambda variant: original(self, variant), assumed)


CURES = (
    around(KERNEL, _create_gufunc, KERNEL_PARAMS),
    around(LOWERING, _lower_normal_function),
)
