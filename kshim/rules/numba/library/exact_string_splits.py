"""`str.split`, `str.rsplit` and `str.replace` give Python's pieces.

| Call | Numba | Python |
| --- | --- | --- |
| `"a,,b".rsplit(",")` | `["a,", "b"]` | `["a", "", "b"]` |
| `"a b c".split(None, 1)` | `["a"]` | `["a", "b c"]` |
| `"a,b".split(",", -2)`, and `replace` with such a count | no split | every split |
| `"".replace("", "x")` | `"xx"` | `"x"` |

Before::

    key, value = line.split(None, 1)    # the value is lost

After::

    key, value = line.split(None, 1)    # the rest of the line
"""

from typing import Any

from numba.core import types
from numba.cpython import unicode
from numba.cpython.unicode import _get_code_point
from numba.cpython.unicode_support import _PyUnicode_IsSpace
from numba.extending import register_jitable

from kshim.rules.numba.support.arguments import is_absent


@register_jitable
def _past(text: Any, at: int, spaces: bool) -> int:
    while at < len(text) and bool(_PyUnicode_IsSpace(_get_code_point(text, at))) == spaces:
        at += 1
    return at


def _split(own: Any, a: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
    def at_separator(a: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
        return own(a, sep, max(maxsplit, -1))

    def at_spaces(a: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
        if maxsplit < 0:
            return own(a, sep, -1)
        pieces: list[str] = []
        start = _past(a, 0, True)
        while start < len(a):
            end = _past(a, start, False) if len(pieces) < maxsplit else len(a)
            pieces.append(a[start:end])
            start = _past(a, end, True)
        return pieces

    if not isinstance(maxsplit, types.Integer):
        return None
    return at_spaces if is_absent(sep) else at_separator if maxsplit.signed else None


def _rsplit(own: Any, data: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
    def rsplit(data: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
        mark = str(sep)
        if len(mark) != 1:
            return own(data, sep, maxsplit)
        pieces: list[str] = []
        end, code = len(data), _get_code_point(mark, 0)
        for at in range(len(data) - 1, -1, -1):
            if len(pieces) == maxsplit:
                break
            if _get_code_point(data, at) == code:
                pieces.append(data[at + 1 : end])
                end = at
        pieces.append(data[:end])
        pieces.reverse()
        return pieces

    return None if is_absent(sep) or isinstance(sep, types.Optional) else rsplit


def _replace(own: Any, s: Any, old_str: Any, new_str: Any, count: Any = -1) -> Any:
    def replace(s: Any, old_str: Any, new_str: Any, count: Any = -1) -> Any:
        if len(s) == 0 and len(old_str) == 0 and count != 0:
            return new_str
        return own(s, old_str, new_str, -1 if count < 0 else int(count))

    return (
        replace if isinstance(old_str, types.UnicodeType) and not isinstance(count, types.Optional) else None
    )


OVERRIDES = {
    unicode.unicode_split: _split,
    unicode.unicode_rsplit: _rsplit,
    unicode.unicode_replace: _replace,
}
