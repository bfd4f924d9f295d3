"""A list of arrays, strings or lists keeps its items alive after `pop(i)`, `del` or assignment to a slice.

Numba moves the later items, and leaves their old places as they were. The next item that is put there
releases what it takes for the previous one, which the list still holds.

Before::

    window.pop(0)
    window.append(row)      # frees window[-2]

After::

    window.pop(0)           # and clears the place that has become free
    window.append(row)

Where fewer items are assigned to a slice than it had, the others are released. So are those that `clear`
and `*= 0` drop.

To avoid it: Use `numba.typed.List`, or make a new list by slicing.
"""

import operator
from typing import Any

from numba.core import cgutils, types

from kshim.core import journal
from kshim.ir.hints import Builder, Container, Context, Func, Signature, Type, Value, Values
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "cleared-list-slots"
GROUP = "miscompilation"
_is_storing = Note[bool]("is_storing")
"""On a builder that is at an assignment to a subscript. `del` and `pop` see to the items that they drop."""


def _releasing(context: Context, kind: Type, found: Func) -> Func:
    """Numba's `clear` and `*= 0` forget the items. Its wrong release in `append` would make up for some."""
    if not (isinstance(kind, types.List) and context.data_model_manager[kind.dtype].contains_nrt_meminfo()):
        return found

    def release(builder: Builder, args: Values, *rest: Any, **kwargs: Any) -> object:
        from numba.cpython.listobj import ListInstance

        items, times = ListInstance(context, builder, kind, args[0]), args[1:]
        is_emptied = builder.icmp_signed("<=", times[0], times[0].type(0)) if times else cgutils.true_bit
        with builder.if_then(is_emptied), cgutils.for_range(builder, items.size) as loop:
            items.clear_value(loop.index)
        journal.fired(ID)
        return found(builder, args, *rest, **kwargs)

    return release


def _get_function(self: Context, fn: Any, sig: Signature, *rest: Any, original: Func, **options: Any) -> Func:
    found = original(self, fn, sig, *rest, **options)
    key = getattr(fn, "typing_key", fn)
    if key is operator.imul or (isinstance(key, str) and key == "list.clear"):
        return _releasing(self, getattr(sig, "recvr", None) or sig.args[0], found)
    if key is not operator.setitem or not isinstance(sig.args[0], types.List):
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
