"""LLVM is told that a parallel loop's arrays are distinct only after a test has shown it.

Trigger: a parallel loop writes one array and uses another that may be the same memory, and the order of
the two within an iteration matters. Numba marks every array `noalias`, so LLVM reuses stale loads.

Before::

    body(noalias a, noalias b, ...)

After::

    body(noalias a, noalias b, ...) if apart(a, b) else body(a, b, ...)

The test runs once for each thread's share of the loop. Distinct arrays get the code that they had.
A loop with a single store, which all its loads feed, cannot be reordered and is left alone.
"""

from collections.abc import Callable
from contextvars import ContextVar
from itertools import combinations
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.attempts import attempt, holding

RULE = "checked-noalias"

_promise: ContextVar[Any] = ContextVar("promise", default=None)


def _needed_promise(lowerer: Any, parfor: Any) -> Any:
    """What the loop's arrays must keep to, or None if `noalias` can do no harm."""
    from kshim.ir.numba import effects, loops, snapshots
    from kshim.ir.numba.aliasing import Aliases, Overlap
    from kshim.ir.numba.code import Code

    # Lowering a loop renames its variables, so the function is analysed before its first loop.
    if "kshim_aliases" not in vars(lowerer):
        lowerer.kshim_aliases = Aliases(Code(lowerer.func_ir.blocks, dict(lowerer.fndesc.typemap)))
    aliases = lowerer.kshim_aliases
    code = aliases.code
    stores = loops.Stores(code, parfor)
    if stores.single and not stores.repeated:
        return None
    shared = [access for access in loops.accesses(code, parfor) if access.name not in parfor.redvars]
    overlaps = {
        (min(a.name, b.name), max(a.name, b.name)): overlap
        for a, b in combinations(shared, 2)
        if a.name != b.name and (a.write or b.write)
        if (overlap := effects.overlap(aliases, a.touch, b.touch)) is not Overlap.NONE
    }
    if not overlaps:
        return None
    from kshim.ir.numba import segments
    from kshim.ir.numba.entries import Promise
    from kshim.ir.numba.views import Views

    views = Views.at(code, parfor)
    firsts: dict[Any, str] = {}
    names = sorted({name for pair in overlaps for name in pair})
    first_of = {name: firsts.setdefault(views.key(snapshots.history(code, name)[0]), name) for name in names}
    apart = {(a, b): stores.item_by_item(a, b) for a, b in overlaps if first_of[a] != first_of[b]}
    twins = {name: first for name, first in first_of.items() if name != first}
    usual = all(overlaps[pair] is Overlap.CALLER for pair in apart)
    return Promise(apart, twins, segments.variables(parfor), usual)


def _wrap_kernel(original: Callable[..., Any]) -> Callable[..., Any]:
    def create_gufunc(lowerer: Any, parfor: Any, typemap: Any, *args: Any) -> Any:
        *leading, has_aliases, index_type, races = args
        promise = None if has_aliases else attempt(RULE, lambda: _needed_promise(lowerer, parfor))
        if promise:
            from kshim.ir.numba import bounds

            names = {name for pair in (*promise.apart, *promise.twins.items()) for name in pair}
            testable = all(bounds.on_host(typemap[name]) and typemap[name].ndim for name in names)
            if testable and names <= set(parfor.params) - parfor.races:
                journal.fired(RULE, f"the loop of line {parfor.loc.line} tests whether its arrays overlap")
            else:
                journal.fired(
                    RULE, f"the loop of line {parfor.loc.line} makes no promise about its containers"
                )
                promise, has_aliases = None, True
        with holding(_promise, promise):
            return original(lowerer, parfor, typemap, *leading, has_aliases, index_type, races)

    return create_gufunc


def _wrap_lowering(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def lower_normal_function(self: Any, fndesc: Any) -> None:
        promise = _promise.get()
        if not promise or not fndesc.qualname.startswith("__numba_parfor_gufunc"):
            return original(self, fndesc)
        from kshim.ir.numba.entries import lower_checked

        return lower_checked(self, fndesc, lambda variant: original(self, variant), promise)

    return lower_normal_function


_KERNEL = ("lowerer", "parfor", "typemap", "typingctx", "targetctx", "flags", "locals", "has_aliases")
CURES = (
    Patch(
        "numba.parfors.parfor_lowering:_create_gufunc_for_parfor_body",
        (*_KERNEL, "index_var_typ", "races"),
        _wrap_kernel,
    ),
    Patch("numba.core.lowering:BaseLower.lower_normal_function", ("self", "fndesc"), _wrap_lowering),
)
