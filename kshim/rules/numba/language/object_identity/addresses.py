"""Compare the allocations behind two objects."""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from kshim.ir.hints import Block, Builder, Context, Signature, State, Stmt, Type, Typing, Value, Values
from kshim.ir.numba.emit import Emitter, insert


@intrinsic
def address(typingctx: Typing, kind: Type) -> Any:
    """Zero for an optional object that is None."""

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        inner, value, is_there = kind, args[0], cgutils.true_bit
        while isinstance(inner, types.Optional | types.DeferredType):
            if isinstance(inner, types.Optional):
                optional = context.make_helper(builder, inner, value)
                is_there = builder.and_(is_there, cgutils.as_bool_bit(builder, optional.valid))
                inner, value = inner.type, optional.data
            else:
                inner, value = inner.get(), context.data_model_manager[inner].get(builder, value)
        meminfo = builder.ptrtoint(context.make_helper(builder, inner, value).meminfo, cgutils.intp_t)
        return builder.select(is_there, meminfo, cgutils.intp_t(0))

    return types.intp(kind), generate


def compare(state: State, block: Block, statement: Stmt) -> None:
    test, emitter = statement.value, Emitter.of(state, statement.target)
    left, right = (emitter.call(address, [side]) for side in (test.lhs, test.rhs))
    statement.value = emitter.binop(
        operator.eq if test.fn is operator.is_ else operator.ne, left, right, types.boolean
    )
    insert(block, statement, before=emitter.body)
    state.func_ir._definitions[statement.target.name] = [statement.value]
    state.func_ir._definitions.update({each.target.name: [each.value] for each in emitter.body})
