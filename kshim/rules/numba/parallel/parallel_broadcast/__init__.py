"""Array operations under `parallel=True` broadcast as NumPy does.

Numba turns an array expression, an in-place operator or a slice assignment into a loop that reads every
operand at the loop's index. An operand of fewer dimensions, or of length one, is then read past its end.
Where sizes are known only at run time Numba checks them, but inside a `prange` the check's error is lost
and the iteration just stops.

Before::

    m[i, j] *= c[i, j]

After::

    m[i, j] *= c[i, j * (c.shape[1] != 1)]

Only reads whose size is not known to be the loop's are changed, and only after fusion, so the same loops
fuse. Outside a `prange`, sizes that differ at run time still raise Numba's documented error.
"""

from collections.abc import Callable, Iterator
from typing import Any

from numba.core import cgutils, ir, types
from numba.core.typing import signature
from numba.extending import intrinsic
from numba.parfors.parfor import Parfor

from kshim.core.cures import Pass, Patch
from kshim.ir.numba.emit import Emitter
from kshim.rules.numba.parallel.parallel_broadcast import sizes

_PARFOR = "numba.parfors.parfor"


@intrinsic
def _broadcast_index(typingctx: Any, array: Any, index: Any, loose: Any) -> Any:
    """The last `array.ndim` parts of the index, with 0 where a dimension in the mask `loose` has length 1."""
    result = types.UniTuple(types.uintp, array.ndim)

    def codegen(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        shape = cgutils.unpack_tuple(builder, context.make_array(array)(context, builder, args[0]).shape)
        many = isinstance(index, types.BaseTuple)
        parts = cgutils.unpack_tuple(builder, args[1])[-array.ndim :] if many else [args[1]]
        for axis, size in enumerate(shape):
            fixed = builder.icmp_signed("==", builder.and_(args[2], size.type(1 << axis)), size.type(0))
            moves = builder.or_(fixed, builder.icmp_signed("!=", size, size.type(1)))
            parts[axis] = builder.select(moves, parts[axis], size.type(0))
        return context.make_tuple(builder, result, parts)

    return result(array, index, types.intp), codegen


def _is_read(statement: Any) -> bool:
    return isinstance(statement, ir.Assign) and getattr(statement.value, "op", None) == "getitem"


def _marking(handles_constants: bool) -> Callable[[Any], Any]:
    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def to_parfor(self: Any, equiv_set: Any, *args: Any, **kwargs: Any) -> Any:
            parfor = original(self, equiv_set, *args, **kwargs)
            # A loop of several blocks is a masked assignment, which does not broadcast.
            if len(parfor.loop_body) == 1:
                (block,) = parfor.loop_body.values()
                for statement in filter(_is_read, block.body):
                    _mark(statement.value, parfor, equiv_set, self.pass_states.typemap, handles_constants)
            return parfor

        return to_parfor

    return wrap


def _mark(read: Any, parfor: Any, equiv_set: Any, typemap: Any, handles_constants: bool) -> None:
    array, index = typemap[read.value.name], typemap[read.index.name]
    shape = equiv_set.get_shape(read.value)
    if not shape or not isinstance(array, types.Array):
        return
    loose = 0
    for axis, (size, loop) in enumerate(zip(shape, parfor.loop_nests[-array.ndim :], strict=False)):
        handled = handles_constants and array.ndim > 1 and equiv_set.get_equiv_const(size) == 1
        if not handled and not equiv_set.is_equiv(size, loop.stop):
            loose |= 1 << axis
    if loose or (len(index) if isinstance(index, types.BaseTuple) else 1) > array.ndim:
        read.kshim_loose = loose


def _loop_blocks(blocks: Any) -> Iterator[Any]:
    for block in blocks.values():
        for parfor in block.find_insts(Parfor):
            yield from parfor.loop_body.values()
            yield from _loop_blocks(parfor.loop_body)


def _mend(state: Any) -> bool:
    changed = False
    for block in _loop_blocks(state.func_ir.blocks):
        body = []
        for statement in block.body:
            if _is_read(statement) and "kshim_loose" in statement.value._kws:
                read, array = statement.value, state.typemap[statement.value.value.name]
                emit = Emitter(state.typingctx, state.typemap, state.calltypes, statement.target)
                index = emit.call(_broadcast_index, [read.value, read.index, emit.integer(read.kshim_loose)])
                statement.value = ir.Expr.getitem(read.value, index, read.loc)
                state.calltypes[statement.value] = signature(array.dtype, array, state.typemap[index.name])
                body += emit.body
                changed = True
            body.append(statement)
        block.body = body
    return changed


CURES = (
    *sizes.CURES,
    Patch(f"{_PARFOR}:ConvertNumpyPass._arrayexpr_to_parfor", ("self", "equiv_set"), _marking(True)),
    Patch(f"{_PARFOR}:ConvertSetItemPass._setitem_to_parfor", ("self", "equiv_set"), _marking(False)),
    Patch(f"{_PARFOR}:ConvertInplaceBinop._inplace_binop_to_parfor", ("self", "equiv_set"), _marking(False)),
    Pass("numba.core.typed_passes:ParforPreLoweringPass", _mend),
)
