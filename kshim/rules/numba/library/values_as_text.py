"""`str`, `repr` and f-strings show a float, a complex number, None, a tuple or a list as Python does.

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

_PLAIN = types.Number | types.Boolean | types.NoneType | types.UnicodeType
_APOSTROPHE, _BACKSLASH = map(ord, "'\\")
_SINGLE = {types.float32: np.float32, types.complex64: np.complex64}
"""Numba boxes these as doubles, which would show more digits."""


def _is_plain(kind: Any) -> bool:
    kind = types.unliteral(kind)
    if isinstance(kind, types.BaseAnonymousTuple):
        return all(map(_is_plain, kind))
    if isinstance(kind, types.List):
        # The interpreter's own list would be shown for this one, without the changes made to it so far.
        return not kind.reflected and _is_plain(kind.dtype)
    return _is_plain(kind.type) if isinstance(kind, types.Optional) else isinstance(kind, _PLAIN)


def _converted(python: Any, value: Any, kind: type) -> Any:
    maker = python.unserialize(python.serialize_object(kind))
    converted = python.call_function_objargs(maker, [value])
    python.decref(maker)
    python.decref(value)
    return converted


@intrinsic(target="cpu")
def _shown_by_python(typing_context: Any, kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        text = cgutils.alloca_once(builder, context.get_value_type(types.unicode_type), zfill=True)
        lock = python.gil_ensure()
        context.nrt.incref(builder, kind, args[0])
        value = python.from_native_value(kind, args[0])
        if kind in _SINGLE:
            value = _converted(python, value, _SINGLE[kind])
        is_string = types.unliteral(kind) == types.unicode_type
        shown = python.call_method(value, "__repr__") if is_string else python.object_str(value)
        with builder.if_then(cgutils.is_not_null(builder, shown), likely=True):
            builder.store(python.to_native_value(types.unicode_type, shown).value, text)
        python.decref(shown)
        python.decref(value)
        python.gil_release(lock)
        with builder.if_then(cgutils.is_null(builder, shown), likely=False):
            context.call_conv.return_user_exc(builder, MemoryError, ())
        return builder.load(text)

    return types.unicode_type(kind), generate


def _choose(own: Any, obj: Any) -> Any:
    def shown(obj: Any) -> Any:
        # A program may have taught Numba to show this type.
        found = own(obj)
        return _shown_by_python(obj) if found.startswith("<object type:") else found

    is_known = isinstance(types.unliteral(obj), types.Integer | types.UnicodeType)
    return shown if _is_plain(obj) and not is_known else None


def _of_string(own: Any, s: Any) -> Any:
    def quoted(s: Any) -> Any:
        is_plain = True
        for at in range(len(s)):
            code = _get_code_point(s, at)
            is_plain &= (code >= 32) & (code < 127) & (code != _APOSTROPHE) & (code != _BACKSLASH)
        return own(s) if is_plain else _shown_by_python(s)

    return quoted


OVERRIDES = {repr: _choose, unicode_repr: _of_string}
