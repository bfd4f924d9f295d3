"""A write to the result of `ravel` reaches the array, wherever NumPy's result is a view.

Numba copies every array whose type does not say that it is contiguous, so the write is lost.

Before::

    m[1:, :].ravel()[0] = 9         # leaves m as it is

After::

    m[1:].ravel()[0] = 9

Only a result that the function may write to becomes a view. One that is just read or returned stays Numba's
copy, which holds no more memory than it needs. So does that of an array which counts no references to its
memory, such as a field of a record, since a view could outlive the memory.

An array from a caller or a helper may be contiguous only in Numba, and NumPy's result is then a copy too. So
it gives a view only where the function writes to the result and makes no other use of its items.

To avoid it: Leave out trailing `:` before `ravel`, or use `flat`.
"""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import make_array, populate_array

from kshim.core.cures import Pass
from kshim.ir.graphs import reached
from kshim.ir.hints import Builder, Context, Signature, State, Stmt, Struct, Type, Typing, Value, Values
from kshim.ir.numba import aliasing, calls, effects, library, nodes
from kshim.ir.numba.aliasing import Aliases
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.emit import Emitter, insert
from kshim.ir.numba.reading import read_code
from kshim.rules.numba.support import derived

ID = "copies-and-views"
GROUP = "conformance"
AFTER = {
    "snapshot-overlapping-sources": "that rule's analysis cannot see through the calls that this one adds"
}


def _is_contiguous(builder: Builder, array: Struct) -> Value:
    lengths, strides = (cgutils.unpack_tuple(builder, each) for each in (array.shape, array.strides))
    found, wanted = cgutils.true_bit, array.itemsize
    for length, stride in zip(reversed(lengths), reversed(strides), strict=True):
        is_single = builder.icmp_signed("==", length, length.type(1))
        found = builder.and_(found, builder.or_(is_single, builder.icmp_signed("==", stride, wanted)))
        wanted = builder.mul(wanted, length)
    return found


@intrinsic
def _view_or_copy(typing_context: Typing, kind: Type) -> Any:
    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        array = make_array(kind)(context, builder, args[0])
        result = make_array(signature.return_type)(context, builder)
        is_view = builder.and_(_is_contiguous(builder, array), cgutils.is_not_null(builder, array.meminfo))
        with builder.if_else(is_view) as (view, copy):
            with view:
                size = array.itemsize
                populate_array(result, array.data, [array.nitems], [size], size, array.meminfo)
                context.nrt.incref(builder, kind, args[0])
            with copy:
                result._setvalue(context.get_function("array.ravel", signature)(builder, args))
        return result._getvalue()

    return kind.copy(ndim=1, layout="C")(kind), generate


def _is_ravel(kind: Type) -> bool:
    key = getattr(kind, "typing_key", None)
    return key is np.ravel or (isinstance(key, str) and key == "array.ravel")


def _is_copied(kind: Type) -> bool:
    """Numba types the result as writable, whatever the operand is."""
    return type(kind) is types.Array and kind.layout == "A" and kind.mutable


def _laid_out_otherwise(aliases: Aliases) -> set[str]:
    """The new arrays that may be contiguous only in Numba.

    NumPy lays most of these out after their operands. Where a library function of Numba's gives anything but
    one array in C order, as `inv` and `nonzero` do, NumPy's layout is another.
    """
    code, found = aliases.code, set()
    for statement in code.statements:
        if site := aliases.made_by.get(id(statement)):
            call = calls.describe(code, statement)
            operands = call.operands if call else [each.name for each in statement.value.list_vars()]
            is_selection = expression(statement, "getitem", "static_getitem")
            is_made = call and call.known and not call.returns
            is_unusual = is_made and getattr(code.type(statement.target.name), "layout", None) != "C"
            if (
                is_selection
                or is_unusual
                or any(getattr(code.type(name), "layout", "C") != "C" for name in operands)
            ):
                found.add(site)
    return found


def _comes_from_outside(aliases: Aliases) -> set[str]:
    described = ((each, calls.describe(aliases.code, each)) for each in aliases.code.statements)
    by_helpers = (aliases.made_by.get(id(each)) for each, call in described if call and not call.known)
    return aliases.outside | set(filter(None, by_helpers))


def _is_only_written(code: Code, name: str) -> bool:
    """Whether nothing that is read from an array leaves it: by a result, a branch or another write."""

    def sources_of(statement: Stmt) -> list[str]:
        attribute, call = expression(statement, "getattr"), calls.describe(code, statement)
        is_of_the_shape = (attribute and attribute.attr in library.GEOMETRY) or (call and not call.reads)
        is_none = code.type(statement.target.name) == types.none
        return (
            []
            if is_of_the_shape or is_none
            else [v.name for v in statement.list_vars() if v is not statement.target]
        )

    def views_of(statement: Stmt) -> list[str]:
        is_view = code.is_array(statement.target.name) and not calls.describe(code, statement)
        return list(aliasing.sources(code, statement).same) if is_view else []

    made, views = (reached([name], derived.edges(code, each)) for each in (sources_of, views_of))
    for statement in code.statements:
        if made.isdisjoint(each.name for each in statement.list_vars()):
            continue
        if not isinstance(statement, nodes.Assign + nodes.Store) or isinstance(statement.value, nodes.Yield):
            return False
        if any(each.write and each.name not in views for each in effects.touches(code, [statement])):
            return False
    return True


def _make_views(state: State) -> bool:
    # Numba's own functions count on its copies.
    if state.func_id.modname.startswith("numba.np.") or not any(map(_is_ravel, state.typemap.values())):
        return False
    code = read_code(state.func_ir.blocks, state.typemap)
    written, aliases = derived.Writes(code).of(code.statements), Aliases(code)
    doubtful, foreign, changed = _laid_out_otherwise(aliases), _comes_from_outside(aliases), False
    for block in state.func_ir.blocks.values():
        for statement in list(block.body):
            call = expression(statement, "call")
            if not (call and _is_ravel(code.type(call.func.name)) and statement.target.name in written):
                continue
            method = expression(code.definition(call.func.name), "getattr")
            is_method = isinstance(code.type(call.func.name), types.BoundFunction)
            array = (method and method.value) if is_method else next(iter(call.args), None)
            if not (array and _is_copied(state.typemap[array.name])) or aliases.sites(array.name) & doubtful:
                continue
            if not aliases.sites(array.name) & foreign or _is_only_written(code, statement.target.name):
                emit = Emitter.of(state, statement.target)
                statement.value = emit.call(_view_or_copy, [array])
                insert(block, statement, before=emit.body)
                changed = True
    return changed


# The body of a parallel loop comes by here as a function of its own.
CURES = (Pass("numba.core.typed_passes:IRLegalization", _make_views),)
