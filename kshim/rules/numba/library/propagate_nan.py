"""A NaN among the items makes `np.median`, `np.linalg.norm` and a complex `max` or `min` NaN.

Numba finds these by comparisons, which are all false for a NaN, so it returns some other item. A test for
convergence can then succeed on a result that has blown up. In a median of time spans, NaT does the same.

Before::

    np.linalg.norm(np.array([1.0, np.nan]), np.inf)     # 1.0

After::

    np.linalg.norm(np.array([1.0, np.nan]), np.inf)     # nan

Numba's own function still gives every other result.

To avoid it: Test `np.isnan(a).any()` first.
"""

from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type
from kshim.rules.numba.support.arguments import is_absent, is_inexact, is_time
from kshim.rules.numba.support.scans import has_nan

ID = "propagate-nan"
GROUP = "conformance"


def _of_all_items(own: Func, a: Type, *more: Type, **named: Type) -> Func | None:
    def reduced(a: Any) -> Any:
        found = own(a)
        if not has_nan(found) and has_nan(a):
            for item in a.flat:
                if has_nan(item):
                    return item
        return found

    return reduced if (is_inexact(a) or is_time(a)) and not more and not named else None


def _extremum(own: Func, a: Type, *more: Type, **named: Type) -> Func | None:
    is_complex = isinstance(a, types.Array) and isinstance(a.dtype, types.Complex)
    return _of_all_items(own, a, *more, **named) if is_complex else None


def _norm(own: Func, x: Type, ord: Given = None) -> Func | None:
    def norm(x: Any, ord: Any = None) -> Any:
        found = own(x, ord)
        compares = abs(ord) == np.inf or (x.ndim == 2 and abs(ord) == 1)
        if compares and has_nan(x):
            for item in x.flat:
                # A complex number with an infinite part has an infinite magnitude, whatever its other part.
                if has_nan(item) and has_nan(abs(item)):
                    return type(found)(np.nan)
        return found

    return norm if not is_absent(ord) and not isinstance(ord, types.Optional) else None


CURES = (
    Override(np.median, _of_all_items),
    Override(np.linalg.norm, _norm),
    *(Override(each, _extremum) for each in (np.max, np.amax, np.min, np.amin)),
)
