"""`repr` of a string chooses its quotes and escapes its characters as Python does.

Numba only puts the string between single quotes.

Before::

    repr("it's")    # 'it's'

After::

    repr("it's")    # "it's"
"""

from typing import Any

from numba.cpython import unicode
from numba.cpython.unicode import _get_code_point
from numba.cpython.unicode_support import _PyUnicode_IsPrintable
from numba.extending import register_jitable

_APOSTROPHE, _BACKSLASH = map(ord, "'\\")


@register_jitable
def _is_plain(code: int, quote: int) -> bool:
    return code != quote and code != _BACKSLASH and (32 <= code < 127 or bool(_PyUnicode_IsPrintable(code)))


@register_jitable
def _escape(code: int) -> str:
    if code in (9, 10, 13):
        return "\\t" if code == 9 else "\\n" if code == 10 else "\\r"
    if 32 <= code < 127:
        return "\\" + chr(code)
    escape, digits = ("\\x", 2) if code < 0x100 else ("\\u", 4) if code < 0x10000 else ("\\U", 8)
    for place in range(digits - 1, -1, -1):
        escape += "0123456789abcdef"[(code >> 4 * place) & 15]
    return escape


def _choose(own: Any, s: Any) -> Any:
    def quoted(s: Any) -> Any:
        at = 0
        while at < len(s) and _is_plain(_get_code_point(s, at), _APOSTROPHE):
            at += 1
        if at == len(s):
            return own(s)
        quote = '"' if "'" in s and '"' not in s else "'"
        pieces = [each if _is_plain(ord(each), ord(quote)) else _escape(ord(each)) for each in s]
        return quote + "".join(pieces) + quote

    return quoted


OVERRIDES = {unicode.unicode_repr: _choose}
