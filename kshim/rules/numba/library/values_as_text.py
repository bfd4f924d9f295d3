"""`str`, `repr` and f-strings show floats, None, members of enums, tuples, lists and sets as Python does.

For these, Numba gives the name of the type. Its `repr` of a string escapes nothing.

Before::

    f"at {x}"       # at <object type:float64>

After::

    f"at {x}"       # at 2.5

The interpreter makes the text, so each call takes its lock, as `print` does.
"""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.cpython.unicode import _get_code_point, unicode_repr
from numba.extending import intrinsic

from kshim.rules.numba.support.lowerings import plain_type
from kshim.rules.numba.support.python_calls import call_python

_PLAIN = types.Number | types.Boolean | types.NoneType | types.UnicodeType | types.EnumMember
_APOSTROPHE, _BACKSLASH = map(ord, "'\\")
_SINGLE = {types.float32: np.float32, types.complex64: np.complex64}
"""Numba boxes these as doubles, which would show more digits."""


def _is_plain(kind: Any) -> bool:
    kind = types.unliteral(kind)
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_plain, kind))
    if isinstance(kind, types.List | types.Set):
        # The interpreter's own list would be shown for this one, without the changes made to it so far.
        return not kind.reflected and _is_plain(kind.dtype)
    return _is_plain(kind.type) if isinstance(kind, types.Optional) else isinstance(kind, _PLAIN)


@intrinsic(target="cpu", prefer_literal=True)
def _shown_by_python(typing_context: Any, kind: Any, method: Any) -> Any:
    """`method` is "__str__" or "__repr__"."""
    if not isinstance(method, types.StringLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        text = cgutils.alloca_once(builder, context.get_value_type(types.unicode_type), zfill=True)
        lock = python.gil_ensure()
        context.nrt.incref(builder, kind, args[0])
        value = python.from_native_value(kind, args[0])
        if kind in _SINGLE:
            value = call_python(python, _SINGLE[kind], [value])
        shown = python.call_method(value, method.literal_value)
        with builder.if_then(cgutils.is_not_null(builder, shown), likely=True):
            builder.store(python.to_native_value(types.unicode_type, shown).value, text)
        python.decref(shown)
        python.decref(value)
        python.gil_release(lock)
        with builder.if_then(cgutils.is_null(builder, shown), likely=False):
            context.call_conv.return_user_exc(builder, MemoryError, ())
        return builder.load(text)

    return types.unicode_type(kind, method), generate


def _is_member(kind: Any) -> bool:
    return isinstance(plain_type(kind), types.EnumMember)


def _choose(own: Any, obj: Any) -> Any:
    # Numba's `str` ends here too. NumPy's `repr` of a float32 would name its type.
    method = "__repr__" if _is_member(obj) else "__str__"

    def shown(obj: Any) -> Any:
        # A program may have taught Numba to show this type.
        found = own(obj)
        return _shown_by_python(obj, method) if found.startswith("<object type:") else found

    is_known = isinstance(types.unliteral(obj), types.Integer | types.UnicodeType)
    return shown if _is_plain(obj) and not is_known else None


def _of_string(own: Any, s: Any) -> Any:
    def quoted(s: Any) -> Any:
        is_plain = True
        for at in range(len(s)):
            code = _get_code_point(s, at)
            is_plain &= (code >= 32) & (code < 127) & (code != _APOSTROPHE) & (code != _BACKSLASH)
        return own(s) if is_plain else _shown_by_python(s, "__repr__")

    return quoted


def _str_of_member(own: Any, object: Any = "") -> Any:
    def shown(object: Any = "") -> Any:
        found = own(object)
        return _shown_by_python(object, "__str__") if found == _shown_by_python(object, "__repr__") else found

    return shown if _is_member(object) else None


OVERRIDES = {repr: _choose, str: _str_of_member, unicode_repr: _of_string}
