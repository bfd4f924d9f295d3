"""An array that is made from a comprehension over an empty range has no items.

Numba allocates `stop - start` of them, even if that is negative.

Before::

    np.array([f(i) for i in range(n - 1)])      # n - 1 items

After::

    np.array([f(i) for i in range(n - 1)])      # max(n - 1, 0) items

This covers a length that is a difference. Parallel loops fuse as they do without the rule, unless the
function computes the bound of a slice. Under `parallel=True`, a function that computes the size of another
array is left to Numba, which may refuse a negative size only where it allocates for the comprehension.

To avoid it: Keep the end of the range from passing its start, with `max`.
"""

import operator
from functools import partial
from itertools import pairwise
from typing import Any

from numba.core import inline_closurecall, ir, types
from numba.core.ir_utils import get_definition, guard

from kshim.core import journal
from kshim.ir.hints import Analysis, EquivSet, FlowLoop, Func, FuncIR, Scope, Stmt, Var
from kshim.ir.notes import Note
from kshim.ir.numba.callees import calls_to, define_before, is_call_of, statements_of
from kshim.ir.numba.code import expression
from kshim.rules.numba.support.retyping import operator_of
from kshim.rules.wrapping import around

ID = "empty-comprehensions"
GROUP = "miscompilation"
AFTER = {"safe-list-to-array": "it mends only the allocations that Numba is allowed to make"}
_SHAPE = "size_tuple"
"""How Numba's name for the shape of the new array starts."""
_is_clamp = Note[bool]("is_clamp")
_is_of_a_comprehension = Note[bool]("is_shape_of_comprehension")


def _clamp(func_ir: FuncIR, length: Var) -> Var:
    """A new variable, which is assigned wherever the length is."""
    block, following = next(
        (block, following)
        for block in func_ir.blocks.values()
        for each, following in pairwise(block.body)
        if isinstance(each, ir.Assign) and each.target.name == length.name
    )
    define, loc = partial(define_before, func_ir, block, following), following.loc
    zero = define(ir.Const(0, loc))
    # Between unsigned bounds the difference has wrapped round, and its sum with zero is signed.
    signed = define(ir.Expr.binop(operator.add, length, zero, loc))
    # A call of `max` would keep the loops on either side of it from fusing.
    clamp = ir.Expr.binop(operator.mul, signed, define(ir.Expr.binop(operator.gt, signed, zero, loc)), loc)
    _is_clamp[clamp] = True
    return define(clamp)


def _is_a_row(func_ir: FuncIR, loop: FlowLoop) -> bool:
    """Whether the loop's list becomes an item of an outer comprehension's array."""
    end = func_ir.blocks[min(loop.exits)]
    found = guard(inline_closurecall._find_arraycall, func_ir, end)
    return bool(found) and isinstance(end.body[found[1]], ir.SetItem)


def _inline_arraycall(
    func_ir: FuncIR, cfg: Any, visited: Any, loop: FlowLoop, *args: Any, original: Func, **kwargs: object
) -> bool:
    if not len(loop.entries) == len(loop.exits) == 1:
        return original(func_ir, cfg, visited, loop, *args, **kwargs)
    entry, is_a_row = func_ir.blocks[min(loop.entries)], _is_a_row(func_ir, loop)
    written = {each.target.name for each in entry.find_insts(ir.Assign)}
    changed = original(func_ir, cfg, visited, loop, *args, **kwargs)
    added = [each for each in entry.find_insts(ir.Assign) if each.target.name not in written]
    for shape in (each for each in added if each.target.name.startswith(_SHAPE)):
        (length,) = shape.value.items
        _is_of_a_comprehension[shape.value] = True
        if operator_of(guard(get_definition, func_ir, length)) is operator.sub:
            # Numba needs the length of the rows before the outer loop starts.
            source = get_definition(func_ir, length, lhs_only=True) if is_a_row else length
            shape.value.items[0] = _clamp(func_ir, source)
            journal.fired(ID, at=shape.loc)
    return changed


def _has_computed_slices(func_ir: FuncIR) -> bool:
    """As the bound of a slice, a negative difference counts from the end, and so is not like zero."""
    bounds = (bound for _, call in calls_to(func_ir, slice) for bound in call.value.args)
    return not all(isinstance(guard(get_definition, func_ir, bound), ir.Const) for bound in bounds)


def _is_computed(func_ir: FuncIR, typemap: Any, size: Var) -> bool:
    found = guard(get_definition, func_ir, size)
    if isinstance(found, ir.Const) or found in _is_of_a_comprehension or is_call_of(func_ir, found, len):
        return False
    op = getattr(found, "op", None)
    if op in ("build_tuple", "static_getitem"):
        return any(_is_computed(func_ir, typemap, each) for each in found.list_vars())
    is_of_an_array = op == "getattr" and isinstance(typemap[found.value.name], types.Array)
    return not (is_of_an_array and found.attr in ("shape", "size"))


def _has_computed_sizes(func_ir: FuncIR, typemap: Any) -> bool:
    """A negative size raises an error, but of the arrays that fused loops fill, only one may be allocated."""
    return any(
        isinstance(typemap[given.name], types.Integer | types.BaseTuple)
        and _is_computed(func_ir, typemap, given)
        for each in statements_of(func_ir)
        if expression(each, "call") and isinstance(typemap[each.target.name], types.Array)
        for given in each.value.list_vars()
    )


def _analyze_inst(
    self: Analysis, label: int, scope: Scope, equiv_set: EquivSet, inst: Stmt, *rest: object, original: Func
) -> object:
    """A loop up to the difference has as many turns as one up to the clamped length, so the two may fuse."""
    is_clamp = isinstance(inst, ir.Assign) and inst.value in _is_clamp
    signed = guard(get_definition, self.func_ir, inst.value.lhs) if is_clamp else None
    if not signed or operator_of(signed) is not operator.add:
        return original(self, label, scope, equiv_set, inst, *rest)
    if _has_computed_sizes(self.func_ir, self.typemap):
        inst.value = signed.lhs
        self.func_ir._definitions[inst.target.name] = [inst.value]
        return original(self, label, scope, equiv_set, inst, *rest)
    found = original(self, label, scope, equiv_set, inst, *rest)
    if not _has_computed_slices(self.func_ir):
        equiv_set.insert_equiv(inst.target, signed.lhs)
        # Numba puts the first of the equal variables in place of an array's size.
        equal = equiv_set.ind_to_var[equiv_set._get_or_add_ind(inst.target.name)]
        equal.sort(key=lambda each: each.name != inst.target.name)
    return found


CURES = (
    around("numba.core.inline_closurecall:_inline_arraycall", _inline_arraycall),
    around("numba.parfors.array_analysis:ArrayAnalysis._analyze_inst", _analyze_inst),
)
