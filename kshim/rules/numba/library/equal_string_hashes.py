"""Equal strings have equal hashes, and `isascii` goes by the characters.

A string that `join` or `replace` makes stays as wide as its ingredients, even if no wide character is left.
Numba hashes its bytes, so a dict or a set does not find it.

Before::

    prices.get("€5".replace("€", ""))   # None

After::

    prices.get("€5".replace("€", ""))   # prices["5"]
"""

from typing import Any

from numba.cpython import hashing, unicode
from numba.cpython.unicode import (
    PY_UNICODE_1BYTE_KIND,
    PY_UNICODE_2BYTE_KIND,
    _empty_string,
    _get_code_point,
    _set_code_point,
)
from numba.extending import register_jitable


@register_jitable
def _is_below(text: Any, limit: int) -> bool:
    at = 0
    while at < len(text) and _get_code_point(text, at) < limit:
        at += 1
    return at == len(text)


@register_jitable
def _narrowed(text: Any) -> Any:
    narrow = _empty_string(
        PY_UNICODE_1BYTE_KIND if _is_below(text, 0x100) else PY_UNICODE_2BYTE_KIND, len(text)
    )
    for at in range(len(text)):
        _set_code_point(narrow, at, _get_code_point(text, at))
    return narrow


def _hash(own: Any, val: Any) -> Any:
    def hashed(val: Any) -> Any:
        if val._kind == PY_UNICODE_1BYTE_KIND or val._hash != -1:
            return own(val)
        is_too_wide = _is_below(val, 0x100 if val._kind == PY_UNICODE_2BYTE_KIND else 0x10000)
        return own(_narrowed(val)) if is_too_wide else own(val)

    return hashed


def _isascii(own: Any, data: Any) -> Any:
    def isascii(data: Any) -> Any:
        found = own(data)
        return type(found)(1) if not found and _is_below(data, 0x80) else found

    return isascii


OVERRIDES = {hashing.unicode_hash: _hash, unicode.unicode_isascii: _isascii}
