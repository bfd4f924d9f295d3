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

from numba.core.unsafe import eh

from kshim.core import journal
from kshim.ir.hints import Block, Builder, CallConv, Func, Lower
from kshim.ir.notes import Note
from kshim.rules.numba.support.try_blocks import can_raise, intrinsics_of
from kshim.rules.wrapping import around

ID = "exact-try-start"
GROUP = "miscompilation"
_handler = Note[object]("handler")


def _starts_late(block: Block) -> bool:
    intrinsics = intrinsics_of(block)
    marks = (at for at, each in enumerate(block.body) if intrinsics.get(id(each)) is eh.mark_try_block)
    return any(can_raise(each) and id(each) not in intrinsics for each in block.body[: next(marks, 0)])


def _withholding(self: Lower, block: Block, *, original: Func) -> None:
    original(self, block)
    if hasattr(self.builder, "_in_try_block") and _starts_late(block):
        journal.fired(ID, at=block.loc)
        _handler[self.builder], self.builder._in_try_block = self.builder._in_try_block, None


def _restoring(self: CallConv, builder: Builder, *, original: Func) -> None:
    original(self, builder)
    if handler := _handler.pop(builder):
        builder._in_try_block = handler


CURES = (
    around("numba.core.lowering:Lower.pre_block", _withholding),
    around("numba.core.callconv:CPUCallConv.set_try_status", _restoring),
)
