"""Array operations under `parallel=True` broadcast as NumPy does.

Numba turns an array expression, an in-place operator or a slice assignment into a loop that reads every
operand at the loop's index. An operand of fewer dimensions, or of length one, is then read past its end.
Where sizes are known only at run time Numba checks them, but inside a `prange` the check's error is lost
and the iteration just stops.

Before::

    m[i, j] *= c[i, j]

After::

    m[i, j] *= c[i, min(j, c.shape[1] - 1)]

Only reads whose size is not known to be the loop's are changed, and only after fusion, so the same loops
fuse. Outside a `prange`, sizes that differ at run time still raise Numba's documented error.

To avoid it: Give the operands one shape, with `np.broadcast_to`.
"""

from collections.abc import Iterator
from typing import Any

from numba.core import cgutils, ir, types
from numba.core.typing import signature
from numba.extending import intrinsic
from numba.parfors.parfor import Parfor

from kshim.core.cures import Pass
from kshim.ir import hints
from kshim.ir.hints import Builder, Context, EquivSet, Func, Signature, State, Type, Typing, Value, Values
from kshim.ir.notes import Note
from kshim.ir.numba.callees import op_of
from kshim.ir.numba.emit import Emitter, insert
from kshim.memory.generated import View
from kshim.memory.words import Word, any_of
from kshim.rules.numba.parallel.parallel_broadcast import sizes
from kshim.rules.wrapping import around

ID = "parallel-broadcast"
GROUP = "miscompilation"
_PARFOR = "numba.parfors.parfor"
_loose = Note[int]("loose")


def _loose_sizes(
    context: Context, builder: Builder, kind: Type, array: Value, loose: Value
) -> Iterator[tuple[Word, Word]]:
    """Each length of an array, and whether the mask `loose` has its dimension."""
    for axis, size in enumerate(View.of(context, builder, kind, array).shape):
        yield size, (Word(builder, loose) & (1 << axis)).differs(0)


@intrinsic
def _or_stretches(typingctx: Typing, so_far: Type, array: Type, loose: Type) -> Any:
    """Whether `so_far` holds, or a dimension in the mask `loose` has length 1."""

    def codegen(context: Context, builder: Builder, sig: Signature, args: Values) -> Value:
        sizes = _loose_sizes(context, builder, array, *args[1:])
        return any_of(
            builder, [Word(builder, args[0]), *(named & size.equals(1) for size, named in sizes)]
        ).value

    return types.boolean(types.boolean, array, types.intp), codegen


@intrinsic
def _broadcast_index(typingctx: Typing, array: Type, index: Type, loose: Type, stretches: Type) -> Any:
    """The last `array.ndim` parts of the index, with 0 where a dimension in the mask `loose` has length 1.

    All reads of a loop share one `stretches`. LLVM then makes two copies of the loop, however many operands
    it has, and the copy for equal sizes is Numba's own code.
    """
    result = types.UniTuple(types.uintp, array.ndim)

    def codegen(context: Context, builder: Builder, sig: Signature, args: Values) -> Value:
        many = isinstance(index, types.BaseTuple)
        parts = cgutils.unpack_tuple(builder, args[1])[-array.ndim :] if many else [args[1]]
        for axis, (size, named) in enumerate(_loose_sizes(context, builder, array, args[0], args[2])):
            part = Word(builder, parts[axis])
            parts[axis] = (named & Word(builder, args[3])).choose(part.at_most(size - 1), part).value
        return context.make_tuple(builder, result, parts)

    return result(array, index, types.intp, types.boolean), codegen


def _marking(
    self: Any, equiv_set: EquivSet, *args: Any, original: Func, handles_constants: bool, **kwargs: object
) -> object:
    parfor = original(self, equiv_set, *args, **kwargs)
    # A loop of several blocks is a masked assignment, which does not broadcast.
    if len(parfor.loop_body) == 1:
        (block,) = parfor.loop_body.values()
        for statement in (each for each in block.body if op_of(each) == "getitem"):
            _mark(statement.value, parfor, equiv_set, self.pass_states.typemap, handles_constants)
    return parfor


def _mark(
    read: hints.Expr, parfor: Parfor, equiv_set: EquivSet, typemap: hints.TypeMap, handles_constants: bool
) -> None:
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
        _loose[read] = loose


def _loop_blocks(blocks: hints.Blocks) -> Iterator[Any]:
    for block in blocks.values():
        for parfor in block.find_insts(Parfor):
            yield from parfor.loop_body.values()
            yield from _loop_blocks(parfor.loop_body)


def _mend_reads(state: State, block: hints.Block) -> bool:
    marked = [each for each in block.body if op_of(each) == "getitem" and each.value in _loose]
    assigned = {each.target.name for each in block.find_insts(ir.Assign)}
    stretches, tested = None, set[int]()
    for statement in marked:
        emit, read = Emitter.of(state, statement.target), statement.value
        stretches = stretches or emit.assign(ir.Const(False, read.loc), types.boolean)
        for other in marked:
            if id(other) not in tested and (other is statement or other.value.value.name not in assigned):
                tested.add(id(other))
                operand = other.value.value, emit.integer(_loose[other.value])
                stretches = emit.call(_or_stretches, [stretches, *operand])
        index = emit.call(_broadcast_index, [read.value, read.index, emit.integer(_loose[read]), stretches])
        array = state.typemap[read.value.name]
        statement.value = ir.Expr.getitem(read.value, index, read.loc)
        state.calltypes[statement.value] = signature(array.dtype, array, state.typemap[index.name])
        insert(block, statement, before=emit.body)
    return bool(marked)


def _mend(state: State) -> bool:
    return sum(_mend_reads(state, block) for block in _loop_blocks(state.func_ir.blocks)) > 0


CURES = (
    *sizes.CURES,
    around(f"{_PARFOR}:ConvertNumpyPass._arrayexpr_to_parfor", _marking, handles_constants=True),
    around(f"{_PARFOR}:ConvertSetItemPass._setitem_to_parfor", _marking, handles_constants=False),
    around(f"{_PARFOR}:ConvertInplaceBinop._inplace_binop_to_parfor", _marking, handles_constants=False),
    Pass("numba.core.typed_passes:ParforPreLoweringPass", _mend),
)
