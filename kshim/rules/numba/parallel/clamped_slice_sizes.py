"""Under `parallel=True`, a slice has the length that Python gives it.

Numba works out the length of a slice itself, to size and fuse loops. It takes `stop - start` even when that
is negative, counts a negative bound from the end twice when it lies before the start of the array, and
takes `a[:k]` and `b[:k]` for equally long although `k` may lie past the end of one.

Before::

    len(a[lo:hi])  ->  wrap(hi) - wrap(lo)

After::

    len(a[lo:hi])  ->  max(wrap(hi) - wrap(lo), 0)

Slices within their array keep their length, and those that are provably as long as each other still fuse.
Loops over `a[:k]` and `b[:k]` now fuse only if `a` and `b` are equally long.

To avoid it: Keep the slice's bounds in order and within the array, or compile without `parallel=True`.
"""

import operator
from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import get_definition, guard

from kshim.core import journal
from kshim.ir.hints import Analysis, EquivSet, Func, Scope, Stmt, Var
from kshim.ir.notes import Note
from kshim.ir.numba.emit import Emitter
from kshim.rules.wrapping import around

ID = "clamped-slice-sizes"
GROUP = "miscompilation"
_ANALYSIS = "numba.parfors.array_analysis:ArrayAnalysis"
_groups = Note[dict[Any, dict[Any, Any]]]("rel_maps")


def _clamp(analysis: Analysis, statements: list[Stmt]) -> None:
    """Make the last statement assign no less than zero. What the analysis knows of its target stays."""
    last = statements.pop()
    emit = Emitter(analysis.context, analysis.typemap, analysis.calltypes, last.target)
    raw = emit.assign(last.value, types.intp)
    emit.binop(operator.mul, raw, emit.binop(operator.gt, raw, 0, types.boolean))
    emit.body[-1].target = last.target
    statements += emit.body
    journal.fired(ID, f"the slice on line {last.loc.line}", at=last.loc)


def _static_size(self: Analysis, lhs_rel: int, rhs_rel: int, *args: object, original: Func) -> object:
    if rhs_rel < lhs_rel:
        journal.fired(ID, "an empty slice of known bounds")
    return original(self, lhs_rel, max(lhs_rel, rhs_rel), *args)


def _negative_bound(self: Analysis, arg: Var, arg_rel: int, *args: Any, original: Func) -> object:
    result = original(self, arg, arg_rel, *args)
    # -1 and -2 stay negative only in arrays so short that counting from the end again gives 0.
    if arg_rel < -2:
        _clamp(self, args[-2])
    return result


def _size(
    self: Analysis,
    index: Var,
    dsize: Var,
    equiv_set: EquivSet,
    scope: Scope,
    stmts: list[Stmt],
    *,
    original: Func,
) -> object:
    bounds = getattr(guard(get_definition, self.func_ir, index), "args", ())
    if len(bounds) != 2:
        return original(self, index, dsize, equiv_set, scope, stmts)
    start, stop = (
        default if isinstance(self.typemap[bound.name], types.NoneType) else equiv_set.get_rel(bound)
        for bound, default in zip(bounds, (0, -1), strict=True)
    )
    # Numba equates slices by `stop - start` alone. Those that an array's end may cut short are
    # equated only with slices from the same start, in dimensions of the same size.
    shared = equiv_set.rel_map
    if not _ends_within(start, stop, dsize, equiv_set):
        groups = _groups.ensure(equiv_set, dict)
        equiv_set.rel_map = groups.setdefault((start, equiv_set._get_or_add_ind(dsize.name)), {})
    try:
        size, replacement = original(self, index, dsize, equiv_set, scope, stmts)
    finally:
        equiv_set.rel_map = shared
    if start != 0 and stmts and stmts[-1].target is size and isinstance(stmts[-1].value, ir.Expr):
        _clamp(self, stmts)
    return size, replacement


def _ends_within(start: Any, stop: Any, dsize: Var, equiv_set: EquivSet) -> bool:
    """Whether the length is `max(stop - start, 0)` for any size. A bound is an int or (name, offset)."""
    if not isinstance(start, int) or start < 0:
        return False
    if isinstance(stop, tuple):
        return -2 <= stop[1] <= 0 and bool(equiv_set.is_equiv(dsize.name, stop[0]))
    return isinstance(stop, int) and stop < 0


CURES = (
    around(f"{_ANALYSIS}.gen_static_slice_size", _static_size),
    around(
        f"{_ANALYSIS}.gen_explicit_neg",
        _negative_bound,
        ("self", "arg", "arg_rel", "arg_typ", "size_typ", "loc", "scope", "dsize", "stmts", "equiv_set"),
    ),
    around(f"{_ANALYSIS}.slice_size", _size),
)
