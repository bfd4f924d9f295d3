"""A handler does not catch what is raised just before its `try`.

Once a function is parallel or has had another inlined, Numba merges the start of a `try` with the code in
front of it. An error that is raised in place there, as by a division, then goes to the handler.

Before::

    try:
        mean = total / count    # written in front of the `try`
        check(mean)
    except Exception: return -1

After::

    mean = total / count
    try: check(mean)
    except Exception: return -1

To avoid it: Move the `try` statement into a function of its own, or test the divisor yourself.
"""

from collections.abc import Callable
from typing import Any

from numba.core.unsafe import eh

from kshim.core import journal
from kshim.core.cures import Patch
from kshim.ir.notes import Note
from kshim.rules.numba.support.try_blocks import can_raise, intrinsics_of

ID = "exact-try-start"
GROUP = "miscompilation"
BY_RELEASE = True
_handler = Note[dict[str, Any] | None]("handler")


def _starts_late(block: Any) -> bool:
    intrinsics = intrinsics_of(block)
    marks = (at for at, each in enumerate(block.body) if intrinsics.get(id(each)) is eh.mark_try_block)
    return any(can_raise(each) and id(each) not in intrinsics for each in block.body[: next(marks, 0)])


def _withholding(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def pre_block(self: Any, block: Any) -> None:
        original(self, block)
        if hasattr(self.builder, "_in_try_block") and _starts_late(block):
            journal.fired(ID, at=block.loc)
            _handler[self.builder], self.builder._in_try_block = self.builder._in_try_block, None

    return pre_block


def _restoring(original: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    def set_try_status(self: Any, builder: Any) -> None:
        original(self, builder)
        if handler := _handler.pop(builder):
            builder._in_try_block = handler

    return set_try_status


CURES = (
    Patch("numba.core.lowering:Lower.pre_block", ("self", "block"), _withholding),
    Patch("numba.core.callconv:CPUCallConv.set_try_status", ("self", "builder"), _restoring),
)
