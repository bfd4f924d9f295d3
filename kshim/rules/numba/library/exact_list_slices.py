"""Assignment to a slice of a list puts the items where Python does.

Where a list is assigned to a slice of itself, Numba reads items that it has overwritten. Where the slice of a
typed list ends before it starts, Numba inserts at its end and not at its start.

Before::

    items[::-1] = items

After::

    items[::-1] = items.copy()

To avoid it: Assign a copy of the list.
"""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.cpython.listobj import ListInstance
from numba.typed.listobject import handle_slice

from kshim.core.cures import Override
from kshim.ir.hints import Func, Signature, Type, Value
from kshim.rules.numba.support.lowerings import Call

ID = "exact-list-slices"
GROUP = "conformance"


def _from_a_copy(call: Call) -> Value:
    context, builder, kind = call.context, call.builder, call.signature.args[2]
    target, source = (ListInstance(context, builder, call.signature.args[at], call.args[at]) for at in (0, 2))
    plain = kind.copy(reflected=False)  # Numba warns of a reflected argument
    is_itself = builder.icmp_unsigned("==", target.meminfo, source.meminfo)
    chosen = cgutils.alloca_once_value(builder, source.value)
    with builder.if_then(is_itself, likely=False):
        builder.store(context.compile_internal(builder, _copied, plain(plain), [source.value]), chosen)
    items = builder.load(chosen)
    result = call.own([*call.args[:2], items])
    with builder.if_then(is_itself, likely=False):
        context.nrt.decref(builder, kind, items)
    return result


def _copied(items: Any) -> Any:
    return items[:]


def _of_plain_list(signature: Signature) -> Func | None:
    kinds = (types.List, types.SliceType, types.List)
    return _from_a_copy if all(map(isinstance, signature.args, kinds)) else None


def _of_typed_list(own: Func, items: Type, index: Type, source: Type) -> Func | None:
    def of_two_ends(items: Any, index: Any, source: Any) -> None:
        places = handle_slice(items, index)
        own(items, slice(places.start, max(places.start, places.stop)), source)

    def with_step(items: Any, index: Any, source: Any) -> None:
        places = handle_slice(items, index)
        is_inverted = index.step == 1 and places.stop < places.start
        own(items, slice(places.start, places.start, 1) if is_inverted else index, source)

    if not (isinstance(items, types.ListType) and isinstance(index, types.SliceType)):
        return None
    return with_step if index.has_step else of_two_ends


CURES = (Override(operator.setitem, _of_plain_list, "lowering"), Override(operator.setitem, _of_typed_list))
