"""`np.linalg.norm`, `np.cross` and `np.arange` give NumPy's value where an infinity takes part.

| Call | Numba | NumPy |
| --- | --- | --- |
| `norm(m, -1)` or `norm(m, -inf)`, where each column or row holds an infinity | the largest float | inf |
| `norm(v, -1)` of an empty vector | 0 | inf |
| `cross(a, b)`, where one vector has two items and an item is infinite | nan | inf, or a number |
| `arange(0.0, 1.0, inf)` | empty | [0.0] |

Before::

    np.linalg.norm(np.full((2, 2), np.inf), -1)     # 1.8e308

After::

    np.linalg.norm(np.full((2, 2), np.inf), -1)     # inf

Numba's own function still gives every other result.

To avoid it: Test for an infinite or empty operand first.
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.np import arraymath
from numba.np.numpy_support import as_dtype

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type
from kshim.rules.numba.support.arguments import is_absent, is_inexact
from kshim.rules.numba.support.jitable import jitable
from kshim.rules.numba.support.scans import has_nan

ID = "infinite-values"
GROUP = "conformance"
AFTER = {"propagate-nan": "it builds on the cured norm"}


def _norm(own: Func, x: Type, ord: Given = None) -> Func | None:
    if is_absent(ord) or isinstance(ord, types.Optional):
        return None
    largest = np.finfo(as_dtype(x.dtype)).max

    def of_vector(x: Any, ord: Any = None) -> Any:
        found = own(x, ord)
        return type(found)(np.inf) if x.size == 0 and -np.inf < ord < 0 else found

    def of_matrix(x: Any, ord: Any = None) -> Any:
        # Numba's search for the least sum starts from the largest float.
        found = own(x, ord)
        is_unbeaten = found == largest and (ord == -1 or ord == -np.inf)
        if is_unbeaten and own(x / 2, ord) >= largest:
            return type(found)(np.inf)
        return found

    return of_vector if x.ndim == 1 else of_matrix


@jitable
def _cross_of_short(short: Any, whole: Any, sign: int, out: Any) -> None:
    """Only a NaN is replaced, so every other item keeps its bits."""
    shorts, wholes = np.broadcast_to(short, out.shape[:-1] + (2,)), np.broadcast_to(whole, out.shape)
    for row in np.ndindex(out.shape[:-1]):
        for at in range(2):
            item = (-sign if at else sign) * (shorts[row][1 - at] * wholes[row][2])
            if has_nan(out[row][at]) and not has_nan(item):
                out[row][at] = item


def _cross(own: Func, a: Type, b: Type) -> Func | None:
    def cross(a: Any, b: Any) -> Any:
        found = own(a, b)
        # Numba pads a vector of two items with a zero, and zero times infinity is NaN.
        if a.shape[-1] == 2 and has_nan(found):
            _cross_of_short(a, b, 1, found)
        elif b.shape[-1] == 2 and has_nan(found):
            _cross_of_short(b, a, -1, found)
        return found

    return cross if is_inexact(a) or is_inexact(b) else None


def _arange(
    own: Func, start: Type, /, stop: Given = None, step: Given = None, dtype: Given = None
) -> Func | None:
    def arange(start: Any, /, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
        found = own(start, stop, step, dtype)
        is_one_step = len(found) == 0 and (start < stop if step > 0 else step < 0 and stop < start)
        return np.full(1, start, found.dtype) if is_one_step and np.isinf(step) else found

    are_real = all(isinstance(each, types.Float | types.Integer) for each in (start, stop))
    return arange if are_real and isinstance(step, types.Float) else None


CURES = (Override(np.linalg.norm, _norm), Override(arraymath._cross, _cross), Override(np.arange, _arange))
