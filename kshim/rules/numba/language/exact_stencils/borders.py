"""Make a cell border if one of its reads, which the neighbourhood may not cover, leaves the array."""

import operator
from collections.abc import Callable
from typing import Any

from numba import njit, typeof
from numba.core import ir, types
from numba.extending import intrinsic

from kshim.ir.hints import Blocks, Builder, Context, Intrinsic, Signature, Type, Typing, Value, Values, Var
from kshim.ir.numba.code import index_of, walk
from kshim.ir.numba.emit import Emitter, insert
from kshim.ir.numba.intrinsics import with_effect
from kshim.rules.numba.language.exact_stencils.reads import Read

_FLAG = "kshim_outside"
Emitters = Callable[[Any], Emitter]
"""Gives an emitter for the place of a variable."""


@njit
def _within(array: Any, axis: int, cell: int, offset: int) -> int:
    """The offset, or else that of the first item."""
    return offset if 0 <= cell + offset < array.shape[axis] else -cell


@njit
def _or_differ(so_far: bool, one: int, other: int) -> bool:
    return so_far or one != other


@with_effect("none")
@intrinsic
def _item(typingctx: Typing, out: Type, index: Type, is_outside: Type, cval: Type, value: Type) -> Intrinsic:
    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        if cval == types.none:
            border = context.get_function(operator.getitem, out.dtype(out, index))(builder, args[:2])
        else:
            border = context.cast(builder, args[3], cval, out.dtype)
        return builder.select(args[2], border, context.cast(builder, args[4], value, out.dtype))

    return out.dtype(out, index, types.boolean, cval, value), generate


def index_parts(emit: Emitter, read: Read, ndim: int) -> list[Any]:
    index = index_of(read.statement.value)
    return [index] if ndim == 1 else [emit.item(index, axis) for axis in range(ndim)]


def reindex(emit: Emitter, read: Read, parts: list[Var]) -> None:
    """Numba takes the parts of an index from the last tuple of that name, so each read gets its own."""
    index = parts[0] if len(parts) == 1 else emit.tuple(parts)
    read.statement.value = ir.Expr.getitem(read.statement.value.value, index, read.statement.loc)
    insert(read.block, read.statement, before=emit.body)


def watch(emitters: Emitters, blocks: Blocks, reads: list[Read], cells: list[Var]) -> None:
    start = emitters(reads[0].statement.target)
    flag = start.assign(ir.Const(False, start.near.loc), types.boolean, _FLAG)
    for read in reads:
        emit = emitters(read.statement.target)
        parts = index_parts(emit, read, len(cells))
        for axis, (cell, part) in enumerate(zip(cells, parts, strict=True)):
            if isinstance(emit.typemap[part.name], types.Integer):
                offset = emit.convert(part, types.intp)
                parts[axis] = emit.call(
                    _within, [read.statement.value.value, emit.integer(axis), cell, offset]
                )
                emit.call(_or_differ, [flag, offset, parts[axis]])
                emit.body[-1].target = flag
        reindex(emit, read, parts)
    blocks[min(blocks)].body[:0] = start.body


def mend_stores(emitters: Emitters, blocks: Blocks, out: str, cval: Any) -> None:
    """`out` is the output's name. With None for `cval`, a cell of the border keeps its value."""
    flag: Any = next(
        (s.target for s in walk(blocks) if isinstance(s, ir.Assign) and _FLAG in s.target.name), None
    )
    for block in blocks.values() if flag else ():
        for store in [each for each in block.find_insts(ir.SetItem) if each.target.name == out]:
            emit = emitters(store.value)
            border = emit.assign(ir.Const(cval, store.loc), typeof(cval))
            store.value = emit.call(_item, [store.target, store.index, flag, border, store.value])
            insert(block, store, before=emit.body)
