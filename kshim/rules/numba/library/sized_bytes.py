"""Bytes that compiled code makes have a length, and can be indexed and iterated.

Numba leaves their shape and their stride at zero.

Before::

    len(a.tobytes())    # 0

After::

    len(a.tobytes())    # a.nbytes

To avoid it: Work with strings, or with arrays of `uint8`.
"""

from numba.core import cgutils

from kshim.core import journal
from kshim.ir.hints import Builder, Context, Func, Value
from kshim.rules.wrapping import around

ID = "sized-bytes"
GROUP = "conformance"


def _make_constant_bytes(context: Context, builder: Builder, nbytes: Value, *, original: Func) -> object:
    made = original(context, builder, nbytes)
    made.shape, made.strides = (cgutils.pack_array(builder, [n]) for n in (made.nitems, made.itemsize))
    journal.fired(ID)
    return made


CURES = (
    around("numba.cpython.charseq:_make_constant_bytes", _make_constant_bytes),
    around("numba.np.arrayobj:_make_constant_bytes", _make_constant_bytes, optional=True),
)
