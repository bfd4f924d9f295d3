"""`np.resize` and `np.nan_to_num` return a new array.

Numba can return the operand's own memory, so a write to the result changes the operand.

Before::

    np.resize(v, 2)[0] = 9          # changes v

After::

    np.resize(v, 2).copy()[0] = 9

To avoid it: Copy what `np.resize` or `np.nan_to_num` returns before you write to it.
"""

from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Jitted, Type
from kshim.rules.numba.support.arguments import is_inexact

ID = "copied-results"
GROUP = "conformance"


def _resize(own: Func, a: Type, new_shape: Type) -> Func | None:
    def resize(a: Any, new_shape: Any) -> Any:
        found = own(a, new_shape)
        return found.copy() if found.size and found.ctypes.data == a.ctypes.data else found

    return resize if isinstance(a, types.Array) else None


def _nan_to_num(own: Jitted, x: Type, *more: object, **named: object) -> Func | None:
    def three(x: Any, copy: Any = True, nan: Any = 0.0) -> Any:
        return np.copy(x) if copy else x

    def five(x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
        return np.copy(x) if copy else x

    if not isinstance(x, types.Array) or is_inexact(x):
        return None
    return five if "posinf" in own.py_func.__code__.co_varnames else three


CURES = (Override(np.resize, _resize), Override(np.nan_to_num, _nan_to_num))
