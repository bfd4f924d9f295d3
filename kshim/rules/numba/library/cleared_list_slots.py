"""A list of arrays, strings or lists keeps its items alive after `pop(i)`, `del` or assignment to a slice.

Numba moves the later items, and leaves their old places as they were. The next item that is put there
releases what it takes for the previous one, which the list still holds.

Before::

    window.pop(0)
    window.append(row)      # frees window[-2]

After::

    window.pop(0)           # and clears the place that has become free
    window.append(row)

Assigning fewer items to a slice still leaks the old ones.

To avoid it: Use `numba.typed.List`, or make a new list by slicing.
"""

from kshim.core import journal
from kshim.ir.hints import Container, Func, Value
from kshim.rules.wrapping import around

ID = "cleared-list-slots"
GROUP = "miscompilation"


def _move(self: Container, dest_idx: Value, src_idx: Value, count: Value, *, original: Func) -> None:
    original(self, dest_idx, src_idx, count)
    if self._datamodel.contains_nrt_meminfo():
        builder = self._builder
        is_upwards = builder.icmp_signed(">", dest_idx, src_idx)
        self.zfill(
            builder.select(is_upwards, src_idx, builder.add(dest_idx, count)),
            builder.select(is_upwards, dest_idx, builder.add(src_idx, count)),
        )
        journal.fired(ID)


CURES = (around("numba.cpython.listobj:ListInstance.move", _move),)
