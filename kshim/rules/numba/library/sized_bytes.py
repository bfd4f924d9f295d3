"""Bytes that compiled code makes have a length, and can be indexed and iterated.

Numba leaves their shape and their stride at zero.

Before::

    len(a.tobytes())    # 0

After::

    len(a.tobytes())    # a.nbytes

To avoid it: Work with strings, or with arrays of `uint8`.
"""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils

from kshim.core import journal
from kshim.core.cures import Patch

ID = "sized-bytes"
GROUP = "conformance"
BY_RELEASE = True


def _wrap(original: Callable[[Any, Any, Any], Any]) -> Callable[[Any, Any, Any], Any]:
    def _make_constant_bytes(context: Any, builder: Any, nbytes: Any) -> Any:
        made = original(context, builder, nbytes)
        made.shape, made.strides = (cgutils.pack_array(builder, [n]) for n in (made.nitems, made.itemsize))
        journal.fired(ID)
        return made

    return _make_constant_bytes


_PARAMETERS = ("context", "builder", "nbytes")
CURES = (
    Patch("numba.cpython.charseq:_make_constant_bytes", _PARAMETERS, _wrap),
    Patch("numba.np.arrayobj:_make_constant_bytes", _PARAMETERS, _wrap, optional=True),
)
