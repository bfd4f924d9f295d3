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

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.rules.numba.support.handover import holding

ID = "stop-failed-assignments"
GROUP = "miscompilation"
_end: ContextVar[Any] = ContextVar("end", default=None)
"""The block after the assignment that is being lowered."""


def _with_an_end(original: Callable[..., Any]) -> Callable[..., Any]:
    def fancy_setslice(context: Any, builder: Any, *args: Any, **kwargs: Any) -> Any:
        if not getattr(builder, "_in_try_block", None):
            return original(context, builder, *args, **kwargs)
        with holding(_end, builder.append_basic_block("assigned")) as end:
            result = original(context, builder, *args, **kwargs)
        builder.branch(end)
        builder.position_at_end(end)
        return result

    return fancy_setslice


def _skipping(original: Callable[[Any, Any, Any], None]) -> Callable[[Any, Any, Any], None]:
    def return_status_propagate(self: Any, builder: Any, status: Any) -> None:
        original(self, builder, status)
        if (end := _end.get()) and end.function is builder.function:
            journal.fired(ID)
            builder.branch(end)
            builder.position_at_end(builder.append_basic_block("never"))

    return return_status_propagate


CURES = (
    Patch("numba.np.arrayobj:fancy_setslice", ("context", "builder"), _with_an_end),
    Patch(
        "numba.core.callconv:CPUCallConv.return_status_propagate", ("self", "builder", "status"), _skipping
    ),
)
