"""A loop over a typed dict goes on when a key is added or deleted.

Numba notices the change, but takes it for the end of the dict. In the interpreter, a loop over a typed dict
visits the keys that it had at the start.

Before::

    for key in table:
        del table[key]      # deletes the first key, and the loop ends

After::

    for key in table:
        del table[key]      # deletes every key

Keys that were deleted are passed over, and the loop ends before those that were added. It does not raise as
a loop over Python's own dict does, since a loop that makes its one change and has no more to do is right.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from kshim.memory import words
from kshim.rules.numba.support.lowerings import Call

_MUTATED = -2
"""The status `ERR_DICT_MUTATED`: the dict has another size, or its table has moved."""
_STATE = ir.LiteralStructType([cgutils.voidptr_t, cgutils.voidptr_t, cgutils.intp_t, cgutils.intp_t])
"""`NB_DictIter`: the dict, the table and the size that it had, and the place of the next entry."""
_FINISHED = cgutils.intp_t(types.intp.maxval)
"""This place keeps an iterator at its end, whatever becomes of the dict."""


def _step(call: Call, result: Any) -> Any:
    """Emit Numba's own step, and give its call of the C function."""
    block = call.builder.block
    call.builder.store(call.own(), result)
    calls = [each for each in block.instructions if isinstance(each, ir.CallInstr)]
    return [each for each in calls if each.callee.name == "numba_dict_iter_next"][-1]


def _next(call: Call) -> Any:
    builder = call.builder
    result = cgutils.alloca_once(builder, call.context.get_value_type(call.signature.return_type))
    status = _step(call, result)
    with builder.if_then(cgutils.is_not_null(builder, status)):
        state = builder.bitcast(status.args[0], _STATE.as_pointer())
        with builder.if_else(builder.icmp_signed("==", status, status.type(_MUTATED))) as (changed, ended):
            with changed:
                _step_in_changed_dict(call, status, state, result)
            with ended:
                builder.store(_FINISHED, cgutils.gep_inbounds(builder, state, 0, 3))
    return builder.load(result)


def _step_in_changed_dict(call: Call, status: Any, state: Any, result: Any) -> None:
    builder = call.builder
    fields = [cgutils.gep_inbounds(builder, state, 0, at) for at in range(4)]
    parent, table, size, place = map(builder.load, fields)
    words.call(builder, "numba_dict_iter", ir.VoidType(), status.args[0], parent)
    builder.store(place, fields[3])
    # A trial step finds the next entry. Added ones lie behind all that the dict had.
    is_there = cgutils.is_null(builder, builder.call(status.callee, status.args))
    place = builder.sub(builder.load(fields[3]), place.type(1))
    has_shrunk = builder.icmp_signed("<", builder.load(fields[2]), size)
    is_old = builder.and_(is_there, builder.or_(has_shrunk, builder.icmp_signed("<", place, size)))
    builder.store(builder.select(is_old, place, _FINISHED), fields[3])
    _step(call, result)
    builder.store(table, fields[1])
    builder.store(size, fields[2])


LOWERINGS = {
    "iternext": lambda signature: _next if isinstance(signature.args[0], types.DictIteratorType) else None
}
