"""A negative index of `a.flat` counts from the end.

Numba adds the index to the array's address as it is, so a negative one reads or writes outside the array.
An unsigned index narrower than a pointer is taken for signed, with the same effect.

Before::

    a.flat[i]

After::

    a.flat[i + a.size if i < 0 else i]

Indices that were inside the array reach the same element.
"""

from typing import Any

from numba.core import ir, types
from numba.core.typing import signature
from numba.extending import intrinsic

from kshim.core.cures import Pass
from kshim.ir.numba.emit import Emitter


@intrinsic
def _from_start(typingctx: Any, flat: Any, index: Any) -> Any:
    def codegen(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        size = context.get_function(len, signature(types.intp, flat))(builder, args[:1])
        return builder.select(
            builder.icmp_signed("<", args[1], size.type(0)), builder.add(args[1], size), args[1]
        )

    return types.intp(flat, types.intp), codegen


def _is_safe(index: Any) -> bool:
    if isinstance(index, types.IntegerLiteral):
        return bool(index.literal_value >= 0)
    return not isinstance(index, types.Integer) or index == types.uintp


def _wrap_indices(state: Any) -> bool:
    # Numba's own functions walk `flat` from the start.
    if state.func_id.modname.startswith("numba.np."):
        return False
    flats = {name for name, typ in state.typemap.items() if isinstance(typ, types.NumpyFlatType)}
    changed = False
    for block in state.func_ir.blocks.values() if flats else ():
        body = [new for statement in block.body for new in _wrapped(state, statement, flats)]
        changed |= len(body) != len(block.body)
        block.body = body
    return changed


def _wrapped(state: Any, statement: Any, flats: set[str]) -> list[Any]:
    store = isinstance(statement, ir.SetItem | ir.StaticSetItem)
    read: Any = getattr(statement, "value", None)
    if store:
        flat, index = statement.target, getattr(statement, "index_var", statement.index)
    elif isinstance(read, ir.Expr) and read.op in ("getitem", "static_getitem"):
        flat, index = read.value, read._kws.get("index_var", read.index)
    else:
        return [statement]
    if flat.name not in flats or not isinstance(index, ir.Var) or _is_safe(state.typemap[index.name]):
        return [statement]

    emit = Emitter(state.typingctx, state.typemap, state.calltypes, index)
    position, flat_type = emit.call(_from_start, [flat, index]), state.typemap[flat.name]
    if store:
        statement = ir.SetItem(flat, position, statement.value, statement.loc)
        state.calltypes[statement] = signature(types.none, flat_type, types.intp, flat_type.array_type.dtype)
    else:
        statement = ir.Assign(ir.Expr.getitem(flat, position, statement.loc), statement.target, statement.loc)
        state.calltypes[statement.value] = signature(flat_type.array_type.dtype, flat_type, types.intp)
    return [*emit.body, statement]


CURES = (Pass("numba.core.typed_passes:NopythonTypeInference", _wrap_indices, "after"),)
