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

from numba.core import ir_utils

from kshim import journal
from kshim.cures import Patch
from kshim.rules._attempts import attempt, holding

RULE = "checked-noalias"
Pairs = dict[tuple[str, str], bool]

_pairs: ContextVar[Pairs | None] = ContextVar("pairs", default=None)


def _risky_pairs(lowerer: Any, parfor: Any) -> Pairs:
    """Variables that must be apart, and whether being the very same view will do as well."""
    from kshim.ir.numba import effects, loops
    from kshim.ir.numba.aliasing import Aliases, Overlap
    from kshim.ir.numba.code import Code

    # Lowering a loop renames its variables, so the function is analysed before its first loop.
    if "kshim_aliases" not in vars(lowerer):
        lowerer.kshim_aliases = Aliases(Code(lowerer.func_ir.blocks, dict(lowerer.fndesc.typemap)))
    aliases = lowerer.kshim_aliases
    stores = loops.Stores(aliases.code, parfor)
    if stores.single and not stores.repeated:
        return {}
    shared = [access for access in loops.accesses(aliases.code, parfor) if access.name not in parfor.redvars]
    return {
        (min(a.name, b.name), max(a.name, b.name)): stores.item_by_item(a.name, b.name)
        for a, b in combinations(shared, 2)
        if a.name != b.name
        and (a.write or b.write)
        and effects.overlap(aliases, a.touch, b.touch) is not Overlap.NONE
    }


def _wrap_kernel(original: Callable[..., Any]) -> Callable[..., Any]:
    def create_gufunc(lowerer: Any, parfor: Any, typemap: Any, *args: Any) -> Any:
        from kshim.ir.numba import bounds

        *leading, has_aliases, index_type, races = args
        pairs = {} if has_aliases else attempt(RULE, lambda: _risky_pairs(lowerer, parfor)) or {}
        kinds = [typemap[name] for pair in pairs for name in pair]
        if not all(bounds.on_host(kind) and kind.ndim for kind in kinds):
            journal.fired(RULE, f"the loop of line {parfor.loc.line} makes no promise about its containers")
            pairs, has_aliases = {}, True
        elif pairs:
            journal.fired(RULE, f"the loop of line {parfor.loc.line} tests whether its arrays overlap")
        with holding(_pairs, pairs):
            return original(lowerer, parfor, typemap, *leading, has_aliases, index_type, races)

    return create_gufunc


def _wrap_lowering(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def lower_normal_function(self: Any, fndesc: Any) -> None:
        pairs = _pairs.get()
        if not pairs or not fndesc.qualname.startswith("__numba_parfor_gufunc"):
            return original(self, fndesc)
        from kshim.ir.numba import entries, segments

        def position(name: str) -> int:
            return int(fndesc.args.index(ir_utils.legalize_names([name])[name]))

        tests = attempt(RULE, lambda: [(position(a), position(b), same) for (a, b), same in pairs.items()])
        if not tests:
            return original(self, fndesc)
        flags = [i for i, name in enumerate(fndesc.args) if name.startswith(f"_{segments.FLAG}")]
        return entries.lower_checked(self, fndesc, lambda variant: original(self, variant), tests, flags)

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
