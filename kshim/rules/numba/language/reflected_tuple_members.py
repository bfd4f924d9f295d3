"""A change to a list or a set that arrives inside a tuple reaches the caller.

Numba works on a copy of each list or set, and writes it back when the function returns. It forgets those in
a tuple, and so those among `*args`.

Before::

    def kernel(pair): pair[0].append(1)     # the caller's list stays as it was

After::

    def kernel(pair): pair[0].append(1)     # the caller's list has grown
"""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils, types

from kshim.core import journal
from kshim.core.cures import Patch


def _is_written_back(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_is_written_back, kind))
    # Numba can read a list of lists, but not write it back.
    return isinstance(kind, types.List | types.Set) and kind.reflected and not kind.dtype.reflected


def _wrap(original: Callable[..., Any]) -> Callable[..., Any]:
    def reflect_native_value(self: Any, typ: Any, val: Any, *args: Any, **kwargs: Any) -> Any:
        if not (isinstance(typ, types.BaseTuple) and _is_written_back(typ)):
            return original(self, typ, val, *args, **kwargs)
        journal.fired("reflected-tuple-members")
        failed = cgutils.false_bit
        for at, member in enumerate(typ):
            if _is_written_back(member):
                value = self.builder.extract_value(val, at)
                failed = self.builder.or_(failed, reflect_native_value(self, member, value, *args, **kwargs))
        return failed

    return reflect_native_value


CURES = (Patch("numba.core.pythonapi:PythonAPI.reflect_native_value", ("self", "typ", "val"), _wrap),)
