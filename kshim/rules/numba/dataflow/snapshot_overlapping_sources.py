"""An array statement whose source overlaps its target gives NumPy's result.

Trigger: an in-place operator, a NumPy call with an output, or under ``parallel=True`` a slice assignment,
whose source may be another view of its target; or a store whose mask or index array may be. Numba's loop
then reads items that it has already overwritten.

Before::

    m += m.T

After::

    source = m.T
    m += source.copy() if overlap(source, m) else source

NumPy defines these statements as though the source were read in full first. The test compares addresses at
run time; the same view, disjoint parts and interleaved columns of one array are not copied.
"""

from collections.abc import Iterator
from typing import Any

from numba.core import ir, types
from numba.core.cpu import CPUContext
from numba.parfors.parfor import Parfor

from kshim.core.cures import Pass


def _can_copy(state: Any) -> bool:
    return isinstance(state.targetctx, CPUContext) and bool(state.targetctx.enable_nrt)


def _may_meet(aliases: Any, views: Any, source: str, target: str, itemwise: bool) -> bool:
    from kshim.ir.numba import bounds
    from kshim.ir.numba.aliasing import Overlap

    if not all(bounds.on_host(aliases.code.type(name)) for name in (source, target)):
        return False
    overlap = aliases.overlap(source, target)
    # Nobody passes the bytes of an array of numbers as its mask.
    masks = [aliases.code.type(name).dtype == types.boolean for name in (source, target)]
    if overlap is Overlap.NONE or (overlap is Overlap.CALLER and masks == [True, False]):
        return False
    return not (itemwise and views.same(source, target))


def _is_array_statement(statement: Any) -> bool:
    return isinstance(statement, Parfor) and statement.patterns[0][0] in ("setitem", "inplace_binop")


def _protect_loops(state: Any) -> bool:
    from kshim.ir.numba.code import Code, all_blocks, walk

    if not (any(map(_is_array_statement, walk(state.func_ir.blocks))) and _can_copy(state)):
        return False
    from kshim.ir.numba import loops, snapshots
    from kshim.ir.numba.aliasing import Aliases
    from kshim.ir.numba.views import Views

    aliases = Aliases(Code(state.func_ir.blocks, state.typemap))
    found = []
    for block in all_blocks(state.func_ir.blocks):
        for position, loop in enumerate(block.body):
            if _is_array_statement(loop):
                views = Views(aliases.code, block.body[: position + 1])
                accesses = loops.accesses(aliases.code, loop)
                for target in (access.name for access in accesses if access.write):
                    sources = dict.fromkeys(access.name for access in accesses if not access.write)
                    found += [
                        (loop, s, target) for s in sources if _may_meet(aliases, views, s, target, True)
                    ]
    for loop, source, target in found:
        snapshots.take(state, loop, loop, source, target, itemwise=True)
    return bool(found)


def _uses_two_arrays(typemap: Any, statement: Any) -> bool:
    """A quick look, since every function that Numba compiles comes by here."""
    if isinstance(statement, ir.SetItem):
        used = [statement.target, statement.index]
    elif isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr):
        used = statement.value.list_vars() if statement.value.op in ("inplace_binop", "call") else []
    else:
        return False
    kinds = [typemap.get(var.name) for var in used]
    return sum(isinstance(k.type if isinstance(k, types.Optional) else k, types.Array) for k in kinds) > 1


def _operands(code: Any, statement: Any) -> Iterator[tuple[Any, str | int, Any, bool]]:
    """Where each source of a statement is kept, its target, and whether the two go item by item."""
    from kshim.ir.numba import calls

    if isinstance(statement, ir.SetItem):
        # Numba itself copies a value that overlaps, but not a mask or an index array.
        index, target = code.type(statement.index.name), code.type(statement.target.name)
        if isinstance(index, types.Array) and index.dtype == getattr(target, "dtype", None):
            yield vars(statement), "index", statement.target, index.dtype == types.boolean
        return
    value = statement.value
    if value.op == "inplace_binop":
        yield value._kws, "rhs", value.lhs, True
        return
    call = calls.describe(code, value)
    if call.known and call.function is not None and call.writes:
        value.args = list(value.args)
        variables = {var.name: var for var in value.list_vars()}
        itemwise = calls.is_ufunc(call.function) or call.function.__name__ in calls.ITEMWISE
        for position in calls.input_positions(call, value):
            yield from ((value.args, position, variables[target], itemwise) for target in call.writes)


def _protect_statements(state: Any) -> bool:
    blocks = state.func_ir.blocks.values()
    candidates = [(b, s) for b in blocks for s in b.body if _uses_two_arrays(state.typemap, s)]
    if not (candidates and _can_copy(state)):
        return False
    from kshim.ir.numba import snapshots
    from kshim.ir.numba.aliasing import Aliases
    from kshim.ir.numba.code import Code
    from kshim.ir.numba.views import Views

    code = Code(state.func_ir.blocks, state.typemap)
    operands = [(block, s, *operand) for block, s in candidates for operand in _operands(code, s)]
    if not operands:
        return False
    aliases = Aliases(code)

    def before(block: Any, statement: Any) -> int:
        return next(position for position, other in enumerate(block.body) if other is statement)

    found = [
        (block, statement, holder, key, target, itemwise)
        for block, statement, holder, key, target, itemwise in operands
        if _may_meet(
            aliases,
            Views(code, block.body[: before(block, statement)]),
            holder[key].name,
            target.name,
            itemwise,
        )
    ]
    for block, statement, holder, key, target, itemwise in found:
        # With a second operand in another order, or a second output, the walk need not go first to last.
        ordered = itemwise and isinstance(statement, ir.Assign) and statement.value.op == "inplace_binop"
        holder[key], statements = snapshots.emit(state, holder[key], target, itemwise, ordered)
        position = before(block, statement)
        block.body[position:position] = statements
    return bool(found)


CURES = (
    Pass("numba.core.typed_passes:ParforPass", _protect_loops, "after"),
    Pass("numba.core.typed_passes:IRLegalization", _protect_statements),
)
