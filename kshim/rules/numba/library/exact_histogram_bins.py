"""`np.histogram` counts each value between the edges that it returns, and refuses a range that is not finite.

Numba finds a value's bin by one multiplication, whose rounding puts a value on an edge in the wrong bin. With
no range, it skips a NaN, and an infinity makes the edges NaN. NumPy raises `ValueError` for both.

Before::

    np.histogram(np.arange(11) / 10, 10)[0]     # [1, 1, 1, 1, 1, 1, 1, 1, 1, 2]

After::

    np.histogram(np.arange(11) / 10, 10)[0]     # [1, 1, 2, 0, 1, 2, 1, 0, 1, 2]

The edges are still Numba's. So are the counts where the data or the range is `float32`, since NumPy's edges
are then other numbers.
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import register_jitable

from kshim.rules.numba.support.arguments import is_absent, is_inexact, shape_of
from kshim.rules.numba.support.lowerings import plain_type
from kshim.rules.numba.support.scans import has_nan

_NO_VALUES = np.empty(0)
_EPS = np.finfo(np.float64).eps
_BITS = 20
_STEPS = 1 << _BITS


@register_jitable(fastmath=False)
def _check_range(low: Any, high: Any) -> None:
    if np.isinf(low) or np.isinf(high):
        raise ValueError("histogram(): range is not finite")


@register_jitable
def _count(values: Any, edges: Any, counts: Any) -> None:
    """A value's place is a fixed-point number of bins. Only a value next to an edge is held against it."""
    low, high, last = edges[0], edges[-1], len(counts) - 1
    scale = len(counts) * _STEPS / (high - low)
    # How far rounding can move a place or an edge, in steps.
    doubt = np.intp(min(8 * _EPS * max(abs(low), abs(high)) * scale, _STEPS)) + 2
    for view in np.nditer(values):
        value = np.float64(view.item())
        place = np.intp((value - low) * scale) + doubt
        at = place >> _BITS
        if np.uintp(at) <= np.uintp(last) and (place & (_STEPS - 1)) > 2 * doubt:
            counts[np.uintp(at)] += 1
        elif (low <= value) & (value <= high):
            at = min(max(at, 0), last)
            while at > 0 and value < edges[at]:
                at -= 1
            while at < last and value >= edges[at + 1]:
                at += 1
            counts[at] += 1


def _fits_double_edges(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Boolean) or kind == types.float64


def _choose(own: Any, a: Any, bins: Any = 10, range: Any = None) -> Any:
    def without_range(a: Any, bins: Any = 10, range: Any = None) -> Any:
        # Numba finds the ends and calls `np.histogram` again, which counts all but the NaNs.
        counts, edges = own(a, bins, None)
        if counts.sum() != np.asarray(a).size and has_nan(a):
            raise ValueError("histogram(): range is not finite")
        return counts, edges

    def checked(a: Any, bins: Any = 10, range: Any = None) -> Any:
        low, high = range
        _check_range(low, high)
        return own(a, bins, range)

    def exact(a: Any, bins: Any = 10, range: Any = None) -> Any:
        low, high = range
        _check_range(low, high)
        counts, edges = own(_NO_VALUES, bins, range)
        if edges[0] < edges[-1]:
            _count(a, edges, counts)
        return counts, edges

    if not isinstance(bins, int | types.Integer):
        return None
    if is_absent(range):
        return without_range if is_inexact(a) else None
    ends = plain_type(range)
    kinds = ends.types if isinstance(ends, types.BaseTuple) else (shape_of(ends)[1],)
    return exact if all(map(_fits_double_edges, (shape_of(a)[1], *kinds))) else checked


OVERRIDES = {np.histogram: _choose}
