"""`np.ndindex` refuses a negative size.

Numba tests each size only against zero, so a loop over a negative one runs its body once for that axis.

Before::

    for i, j in np.ndindex(rows - 2, columns): ...

After::

    if rows - 2 < 0 or columns < 0: raise ValueError
    for i, j in np.ndindex(rows - 2, columns): ...

The error is NumPy's. The loops of Numba's own library, which go over shapes, are left alone. So is a
`pndindex` that becomes a parallel loop.

To avoid it: Raise an error for a negative size before calling `np.ndindex`.
"""

from collections.abc import Callable

from kshim.core import contract, journal
from kshim.ir.hints import Builder, Context, Func, Struct, Type, Values
from kshim.rules.numba.support.lowerings import is_in_library
from kshim.rules.wrapping import around

ID = "checked-index-ranges"
GROUP = "conformance"


def _checking(original: Callable[..., None]) -> Callable[..., None]:
    def init_specific(self: Struct, context: Context, builder: Builder, shapes: Values) -> None:
        for size in () if is_in_library(builder) else shapes:
            with builder.if_then(builder.icmp_signed("<", size, size.type(0)), likely=False):
                context.call_conv.return_user_exc(
                    builder, ValueError, ("negative dimensions are not allowed",)
                )
            journal.fired(ID)
        return original(self, context, builder, shapes)

    return init_specific


def _make_ndindex_cls(nditerty: Type, *, original: Func) -> object:
    iterator = original(nditerty)
    iterator.init_specific = contract.wrapped(ID, _checking, iterator.init_specific)
    return iterator


CURES = (around("numba.np.arrayobj:make_ndindex_cls", _make_ndindex_cls),)
