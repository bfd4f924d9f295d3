"""`np.frombuffer` counts its offset in bytes.

Numba counts it in items of the buffer to find the start, and in items of the result to find the length.

Before::

    np.frombuffer(sixteen_bytes, np.int32, offset=4)    # no items

After::

    np.frombuffer(sixteen_bytes, np.int32, offset=4)    # the last three

Numba's own function makes the result, from the bytes that follow the offset.

To avoid it: Slice an array of bytes, and pass no offset.
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.core.typing.npydecl import parse_dtype

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type
from kshim.rules.numba.support.arguments import is_absent

ID = "frombuffer-offset"
GROUP = "conformance"


def _choose(
    own: Func, buffer: Type, dtype: Given = None, count: Given = None, offset: Given = None
) -> Func | None:
    def frombuffer(buffer: Any, dtype: Any = float, count: Any = -1, offset: Any = 0) -> Any:
        whole, start = np.frombuffer(buffer, np.uint8), np.intp(offset)
        if not 0 <= start <= len(whole):
            raise ValueError("offset must be non-negative and no greater than buffer length")
        # With a count, the bytes that are left over need not make whole items.
        size = len(whole) - start
        if count >= 0:
            size -= size % own(whole[:0], dtype, 0, 0).itemsize
        return own(whole[start : start + size], dtype, count, 0)

    if is_absent(offset):
        return None
    are_bytes = all(kind in (types.uint8, types.int8) for kind in (buffer.dtype, parse_dtype(dtype)))
    return None if are_bytes else frombuffer


CURES = (Override(np.frombuffer, _choose),)
