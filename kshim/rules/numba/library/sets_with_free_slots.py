"""A set lookup does not hang after many items were added and removed.

Numba marks the slot of a removed item, and a search ends only at a slot that was never used. It makes a new
table when there are many items, but not when there are many marks. So in the end a search goes on for ever.

Before::

    if 2 * items >= slots: grow()

After::

    if 2 * items >= slots or items + marks == slots: grow()

The table changes only when no slot is free, so until then a set keeps the order that Numba gives it.

To avoid it: Use the keys of a dict in place of the set.
"""

from kshim.core import journal
from kshim.ir.hints import Container, Func, Value
from kshim.rules.wrapping import around

ID = "sets-with-free-slots"
GROUP = "miscompilation"


def _upsize(self: Container, nitems: Value, *, original: Func) -> None:
    builder, payload = self._builder, self.payload
    is_full = builder.icmp_signed(">", payload.fill, payload.mask)
    half = builder.lshr(payload.fill, nitems.type(1))
    is_enough = builder.icmp_signed(">=", nitems, half)
    original(self, builder.select(builder.and_(is_full, builder.not_(is_enough)), half, nitems))
    journal.fired(ID)


CURES = (around("numba.cpython.setobj:SetInstance.upsize", _upsize),)
