"""A boolean mask must be as long as the axis that it selects from.

Numba walks the mask alone, even with `boundscheck=True`. A short mask leaves out the end of the axis, and a
long one reads or writes past it.

Before::

    a[mask]

After::

    if len(mask) not in (0, len(a)): raise IndexError
    a[mask]

The error is NumPy's, which also lets an empty mask pass.

To avoid it: Compare the mask's length with the axis before selecting.
"""

from numba.core import cgutils

from kshim.core import journal
from kshim.ir.hints import Func, Indexer
from kshim.rules.wrapping import around

ID = "checked-mask-lengths"
GROUP = "conformance"


def _prepare(self: Indexer, *, original: Func) -> None:
    from numba.np.arrayobj import BooleanArrayIndexer

    builder = self.builder
    for size, indexer in zip(self.shapes, self.indexers, strict=True):
        if isinstance(indexer, BooleanArrayIndexer):
            length = builder.extract_value(indexer.idxary.shape, 0)
            differs = builder.icmp_signed("!=", length, size)
            with builder.if_then(builder.and_(differs, cgutils.is_not_null(builder, length)), likely=False):
                message = "boolean index did not match indexed array"
                self.context.call_conv.return_user_exc(builder, IndexError, (message,))
            journal.fired(ID)
    return original(self)


CURES = (around("numba.np.arrayobj:FancyIndexer.prepare", _prepare),)
