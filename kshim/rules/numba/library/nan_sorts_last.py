"""`np.searchsorted` puts a float32 NaN last, and `np.unique` keeps one NaN or NaT.

Numba's search tests for NaN only in doubles. Its `np.unique`, and so `np.union1d`, takes each NaN for a
new value.

Before::

    np.unique(np.array([nan, 1, nan]))      # [1, nan, nan]

After::

    np.unique(np.array([nan, 1, nan]))      # [1, nan]

To avoid it: Handle the NaNs apart from the other values.
"""

from functools import partial
from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type
from kshim.rules.numba.support.arguments import is_inexact, is_time
from kshim.rules.numba.support.scans import has_nan

ID = "nan-sorts-last"
GROUP = "conformance"


def _unique(own: Func, ar: Type) -> Func | None:
    def unique(ar: Any) -> Any:
        values = own(ar)
        end = len(values)
        while end > 1 and np.isnan(values[end - 2]):
            end -= 1
        return values if end == len(values) else values[:end].copy()

    return unique if is_inexact(ar) or is_time(ar) else None


def _comparison(name: str, own: Func, a: Type, b: Type) -> Func | None:
    if types.float32 not in (a, b) or not all(
        isinstance(each, types.Float | types.Integer) for each in (a, b)
    ):
        return None
    allows_equal = name.endswith("equal")

    def compare(a: Any, b: Any) -> Any:
        # An ordered comparison of a NaN could set a flag, which NumPy reports after a ufunc.
        if has_nan(a) or has_nan(b):
            return has_nan(b) if allows_equal else not has_nan(a)
        return own(a, b)

    return compare


CURES = (
    Override(np.unique, _unique),
    *(Override(name, partial(_comparison, name)) for name in ("_less_than", "_less_than_or_equal")),
)
