"""Inside `try`, an assignment to a slice with a value of another shape writes nothing.

Numba notes the error, carries on with the assignment, and only then goes to the handler.

Before::

    if shapes differ: note the error
    a[:] = b

After::

    if shapes differ: note the error
    else: a[:] = b

To avoid it: Compare the shapes before the assignment.
"""

from contextvars import ContextVar

from kshim.core import journal
from kshim.ir.hints import Builder, CallConv, Context, Func, LLVMBlock, Status
from kshim.rules.wrapping import around, holding

ID = "stop-failed-assignments"
GROUP = "miscompilation"
_end: ContextVar[LLVMBlock | None] = ContextVar("end", default=None)
"""The block after the assignment that is being lowered."""


def _with_an_end(
    context: Context, builder: Builder, *args: object, original: Func, **kwargs: object
) -> object:
    if not getattr(builder, "_in_try_block", None):
        return original(context, builder, *args, **kwargs)
    end = builder.append_basic_block("assigned")
    with holding(_end, end):
        result = original(context, builder, *args, **kwargs)
    builder.branch(end)
    builder.position_at_end(end)
    return result


def _skipping(self: CallConv, builder: Builder, status: Status, *, original: Func) -> None:
    original(self, builder, status)
    if (end := _end.get()) and end.function is builder.function:
        journal.fired(ID)
        builder.branch(end)
        builder.position_at_end(builder.append_basic_block("never"))


CURES = (
    around("numba.np.arrayobj:fancy_setslice", _with_an_end),
    around("numba.core.callconv:CPUCallConv.return_status_propagate", _skipping),
)
