"""A loop over a typed dict raises if the dict's size changes, as in Python.

Numba notices the change, but takes it for the end of the dict.

Before::

    for key in table:
        del table[key]      # deletes the first key, and the loop ends

After::

    for key in table:
        del table[key]      # RuntimeError: dictionary changed size during iteration

The test is made only where the loop would have ended. As with a typed list, a `try` catches the error
only if it is in a caller.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from kshim.rules.numba.support.lowerings import Call

_MUTATED = -2
"""The status `ERR_DICT_MUTATED`. Numba also gives it for a dict of the same size that has moved."""
_STATE = ir.LiteralStructType([cgutils.voidptr_t, cgutils.voidptr_t, cgutils.intp_t])
"""How `NB_DictIter` starts: the dict, its table, and the size that it had."""
_FINISHED = cgutils.intp_t(-1)
"""In place of that size, this keeps an iterator at its end, whatever becomes of the dict."""


def _checked(call: Call) -> Any:
    builder, block = call.builder, call.builder.block
    result = call.own()
    calls = [each for each in block.instructions if isinstance(each, ir.CallInstr)]
    status = [each for each in calls if each.callee.name == "numba_dict_iter_next"][-1]
    with builder.if_then(cgutils.is_not_null(builder, status)):
        state = builder.bitcast(status.args[0], _STATE.as_pointer())
        parent, size = (cgutils.gep_inbounds(builder, state, 0, at) for at in (0, 2))
        with builder.if_then(builder.icmp_signed("==", status, status.type(_MUTATED)), likely=False):
            _raise_if_resized(call, builder.load(parent), builder.load(size))
        builder.store(_FINISHED, size)
    return result


def _raise_if_resized(call: Call, table: Any, size: Any) -> None:
    builder, kind = call.builder, ir.FunctionType(size.type, [table.type])
    with builder.if_then(builder.icmp_signed("!=", size, _FINISHED)):
        now = builder.call(cgutils.get_or_insert_function(builder.module, kind, "numba_dict_length"), [table])
        with builder.if_then(builder.icmp_signed("!=", size, now)):
            message = "dictionary changed size during iteration"
            call.context.call_conv.return_user_exc(builder, RuntimeError, (message,))


LOWERINGS = {
    "iternext": lambda signature: _checked if isinstance(signature.args[0], types.DictIteratorType) else None
}
