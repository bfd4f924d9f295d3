"""`np.searchsorted` puts a float32 NaN last, and `np.unique` keeps one NaN or NaT.

Numba's search tests for NaN only in doubles. Its `np.unique`, and so `np.union1d`, takes each NaN for a
new value.

Before::

    np.unique(np.array([nan, 1, nan]))      # [1, nan, nan]

After::

    np.unique(np.array([nan, 1, nan]))      # [1, nan]
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.np import arraymath

from kshim.rules.numba.support.arguments import is_inexact, is_time


def _unique(own: Any, ar: Any) -> Any:
    def unique(ar: Any) -> Any:
        values = own(ar)
        end = len(values)
        while end > 1 and np.isnan(values[end - 2]):
            end -= 1
        return values if end == len(values) else values[:end].copy()

    return unique if is_inexact(ar) or is_time(ar) else None


def _comparison(own: Any, a: Any, b: Any) -> Any:
    if types.float32 not in (a, b) or not all(
        isinstance(each, types.Float | types.Integer) for each in (a, b)
    ):
        return None
    return lambda a, b: own(np.float64(a), np.float64(b))


OVERRIDES = {
    np.unique: _unique,
    **{vars(arraymath).get(name): _comparison for name in ("_less_than", "_less_than_or_equal")},
}
