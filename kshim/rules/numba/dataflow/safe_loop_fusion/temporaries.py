"""Spare a joined loop the temporary arrays that it needs only when its segments run in turn.

In one launch, each item goes from segment to segment in a variable, and the array has a shape but no memory.
"""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from numba.core import cgutils, ir, types
from numba.extending import intrinsic
from numba.np import arrayobj

from kshim.ir import hints
from kshim.ir.hints import Block, Builder, Context, Intrinsic, Parfor, Signature, Type, Typing, Value, Values
from kshim.ir.notes import Note
from kshim.ir.numba import loops
from kshim.ir.numba.callees import position
from kshim.ir.numba.code import Code, expression
from kshim.ir.numba.emit import Emitter
from kshim.ir.numba.intrinsics import with_effect
from kshim.ir.numba.reading import read_code
from kshim.memory.generated import dense_strides
from kshim.memory.words import Word
from kshim.rules.numba.support import segment_mask

_variables = Note[dict[tuple[int, Any], Any]]("temporaries")


@cache
def _allocator(kind: Type) -> Any:
    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        shape = arrayobj._parse_shape(context, builder, signature.args[0], args[0])
        array = context.make_array(kind)(context, builder)
        itemsize = Word(builder, arrayobj.get_itemsize(context, kind))
        strides = [each.value for each in dense_strides([*map(itemsize.like, shape)], itemsize, kind.layout)]
        arrayobj.populate_array(array, array.data, shape, strides, itemsize.value, None)
        # A negative size still raises Numba's error.
        is_needed = Word(builder, args[1]).differs(segment_mask.ALL)
        for size in shape:
            is_needed |= Word(builder, size) < 0
        with is_needed.then(likely=False):
            array._setvalue(arrayobj._empty_nd_impl(context, builder, kind, shape)._getvalue())
        return array._getvalue()

    @with_effect("none")
    @intrinsic
    def temporary(typingctx: Typing, shape: Type, mask: Type) -> Intrinsic:
        return kind(shape, mask), generate

    return temporary


@cache
def _accessors(number: int) -> tuple[Any, Any]:
    """The store and the load of a loop's temporary with this number."""

    def place(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        kind, index = signature.args[:2]
        parts = cgutils.unpack_tuple(builder, args[1]) if isinstance(index, types.BaseTuple) else [args[1]]
        item = cgutils.get_item_pointer(
            context, builder, kind, context.make_array(kind)(context, builder, args[0]), parts
        )
        variables = _variables.ensure(builder.function, dict)
        key = number, kind.dtype
        if key not in variables:
            variables[key] = cgutils.alloca_once(builder, item.type.pointee)
        return builder.select(Word(builder, args[2]).equals(segment_mask.ALL).value, variables[key], item)

    @with_effect("none")
    @intrinsic
    def store(typingctx: Typing, array: Type, index: Type, mask: Type, value: Type) -> Intrinsic:
        def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
            item = context.cast(builder, args[3], value, array.dtype)
            arrayobj.store_item(context, builder, array, item, place(context, builder, signature, args))
            return context.get_dummy_value()

        return types.none(array, index, mask, value), generate

    @with_effect("none")
    @intrinsic
    def load(typingctx: Typing, array: Type, index: Type, mask: Type) -> Intrinsic:
        def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
            return arrayobj.load_item(context, builder, array, place(context, builder, signature, args))

        return array.dtype(array, index, mask), generate

    return store, load


def _allocation(code: Code, loop: Parfor, name: str, mentions: list[Any], inside: set[int]) -> Any:
    """The array's `np.empty`, if its only other uses are loads and stores of numbers in the loop."""
    made, *others = [each for each in mentions if id(each) not in inside] or [None]
    call, kind = expression(made, "call"), code.typemap[name]
    if others or not (
        call and call.args and made.target.name == name and code.global_value(call.func.name) is np.empty
    ):
        return None
    if kind.ndim != len(loop.loop_nests) or not isinstance(kind.dtype, types.Number | types.Boolean):
        return None
    for statement in (each for each in mentions if each is not made):
        access = statement if isinstance(statement, ir.SetItem) else expression(statement, "getitem")
        index = access and code.type(access.index.name)
        if not access or len(index if isinstance(index, types.BaseTuple) else [index]) != kind.ndim:
            return None
    return made if len(code.definitions.get(call.args[0].name, ())) == 1 else None


def spare(state: hints.State, block: Block, loop: Parfor) -> None:
    """`loop` is a joined loop of the block."""
    code, mentions = read_code(state.func_ir.blocks, state.typemap), defaultdict(list)
    for statement in (each for each in code.statements if not isinstance(each, type(loop))):
        for name in {each.name for each in statement.list_vars()}:
            mentions[name].append(statement)
    accesses, own = loops.accesses(code, loop), tuple(range(len(loop.loop_nests)))
    names = {
        each.name for each in accesses if each.write and type(code.typemap.get(each.name)) is types.Array
    }
    names -= {each.name for each in accesses if each.axes != own or not each.direct}
    homes = {id(s): each for each in loop.loop_body.values() for s in each.body}
    mask = ir.Var(block.scope, segment_mask.SEGMENTS[loop.init_block][0], loop.loc)
    for number, name in enumerate(sorted(names)):
        made = _allocation(code, loop, name, mentions[name], set(homes))
        home = next((each for each in (loop.init_block, block) if any(s is made for s in each.body)), None)
        if home is None:
            continue
        emit = Emitter.of(state, made.target)
        emit.call(_allocator(code.typemap[name]), [made.value.args[0], mask])
        emit.body[-1].target = made.target
        home.body = [each for each in home.body if each is not made]
        loop.init_block.body += emit.body
        store, load = _accessors(number)
        for statement in (each for each in mentions[name] if each is not made):
            emit = Emitter.of(state, made.target)
            if isinstance(statement, ir.SetItem):
                emit.call(store, [statement.target, statement.index, mask, statement.value])
            else:
                emit.call(load, [statement.value.value, statement.value.index, mask])
                emit.body[-1].target = statement.target
            body = homes[id(statement)].body
            at = position(body, statement)
            body[at : at + 1] = emit.body
