"""Compare the Python objects behind two functions."""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from kshim.ir.hints import Block, Builder, Context, Signature, State, Stmt, Type, Typing, Value, Values
from kshim.ir.numba.emit import Emitter, insert

_OBJECT = 1
"""The field of a function value that holds its Python object."""


@intrinsic
def _is_same(typing_context: Typing, left: Type, right: Type) -> Any:
    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        if isinstance(left, types.Dispatcher):
            return cgutils.true_bit
        objects = (builder.extract_value(value, _OBJECT) for value in args)
        return builder.icmp_unsigned("==", *(builder.ptrtoint(each, cgutils.intp_t) for each in objects))

    return types.boolean(left, right), generate


def replace(state: State, block: Block, statement: Stmt) -> None:
    test, emitter = statement.value, Emitter.of(state, statement.target)
    same = emitter.call(_is_same, [test.lhs, test.rhs])
    statement.value = same if test.fn is operator.is_ else emitter.call(operator.not_, [same])
    insert(block, statement, before=emitter.body)
    state.func_ir._definitions.update({each.target.name: [each.value] for each in emitter.body})
    known = state.func_ir._definitions[statement.target.name]
    known[:] = [statement.value if each is test else each for each in known]
