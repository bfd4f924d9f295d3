"""A list of arrays, strings or lists keeps its items alive after `pop(i)`, `del` or assignment to a slice.

Numba moves the later items, and leaves their old places as they were. The next item that is put there
releases what it takes for the previous one, which the list still holds.

Before::

    window.pop(0)
    window.append(row)      # frees window[-2]

After::

    window.pop(0)           # and clears the place that has become free
    window.append(row)

Where fewer items are assigned to a slice than it had, the others are released.

To avoid it: Use `numba.typed.List`, or make a new list by slicing.
"""

import operator
from typing import Any

from numba.core import cgutils, types

from kshim.core import journal
from kshim.ir.hints import Builder, Container, Context, Func, Signature, Value
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "cleared-list-slots"
GROUP = "miscompilation"
_is_storing = Note[bool]("is_storing")
"""On a builder that is at an assignment to a subscript. `del` and `pop` see to the items that they drop."""


def _get_function(self: Context, fn: Any, sig: Signature, *rest: Any, original: Func, **options: Any) -> Func:
    found = original(self, fn, sig, *rest, **options)
    if getattr(fn, "typing_key", fn) is not operator.setitem or not isinstance(sig.args[0], types.List):
        return found

    def store(builder: Builder, *args: Any, **kwargs: Any) -> object:
        _is_storing[builder] = True
        result = found(builder, *args, **kwargs)
        _is_storing[builder] = False
        return result

    return store


def _move(self: Container, dest_idx: Value, src_idx: Value, count: Value, *, original: Func) -> None:
    builder = self._builder
    if not self._datamodel.contains_nrt_meminfo():
        return original(self, dest_idx, src_idx, count)
    if _is_storing.get(builder):
        with cgutils.for_range_slice(builder, dest_idx, src_idx, dest_idx.type(1)) as (dropped, _):
            self.decref_value(self.getitem(dropped))
    original(self, dest_idx, src_idx, count)
    is_upwards = builder.icmp_signed(">", dest_idx, src_idx)
    self.zfill(
        builder.select(is_upwards, src_idx, builder.add(dest_idx, count)),
        builder.select(is_upwards, dest_idx, builder.add(src_idx, count)),
    )
    return journal.fired(ID)


CURES = (
    around("numba.core.base:BaseContext.get_function", _get_function),
    around("numba.cpython.listobj:ListInstance.move", _move),
)
