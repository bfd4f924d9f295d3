"""`str`, `repr` and f-strings give the right digits for every integer.

Numba takes the number of digits from a logarithm, which rounds up just below a power of ten from 10**15 on.
The first character is then whatever the memory held. The least value of a signed type raises `MemoryError`.

Before::

    str(10**15 - 1)     # "\\x00999999999999999"

After::

    str(10**15 - 1)     # "999999999999999"

Numba's own function still spells numbers of up to 14 digits.

To avoid it: Spell a number of 15 digits or more in two parts: `str(n // 10**9) + str(n % 10**9 + 10**9)[1:]`,
for a positive one.
"""

from typing import Any

import numpy as np
from numba.cpython.unicode import PY_UNICODE_1BYTE_KIND, _empty_string, _set_code_point

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type
from kshim.rules.numba.support.jitable import jitable

ID = "exact-integer-text"
GROUP = "conformance"
_SAFE_DIGITS = 14
_LIMIT = np.uint64(10**_SAFE_DIGITS)
_TEN = np.uint64(10)
_ZERO, _MINUS = map(ord, "0-")


@jitable
def _spelled(size: Any, is_negative: bool) -> Any:
    length, rest = _SAFE_DIGITS + is_negative, size // _LIMIT
    while rest:
        length, rest = length + 1, rest // _TEN
    text = _empty_string(PY_UNICODE_1BYTE_KIND, length, True)
    for at in range(length - 1, -1, -1):
        _set_code_point(text, at, np.uint32(_ZERO + np.intp(size % _TEN)))
        size //= _TEN
    if is_negative:
        _set_code_point(text, 0, np.uint32(_MINUS))
    return text


def _choose(own: Func, n: Type) -> Func | None:
    def text(n: Any) -> Any:
        size = np.uint64(-n) if n < 0 else np.uint64(n)
        return own(n) if size < _LIMIT else _spelled(size, n < 0)

    if n.bitwidth == 64:
        return text
    least, spelling = n.minval, str(n.minval)
    return (lambda n: spelling if n == least else own(n)) if n.signed else None


CURES = (Override("integer_str", _choose),)
