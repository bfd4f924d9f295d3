"""`np.histogram` counts each value between the edges that it returns.

Numba finds a value's bin by one multiplication, whose rounding puts a value on an edge in the wrong bin.

Before::

    np.histogram(np.arange(11) / 10, 10)[0]     # [1, 1, 1, 1, 1, 1, 1, 1, 1, 2]

After::

    np.histogram(np.arange(11) / 10, 10)[0]     # [1, 1, 2, 0, 1, 2, 1, 0, 1, 2]

The edges are still Numba's. So are the counts where the data or the range is `float32`, since NumPy's edges
are then other numbers. An infinite range, whose edges would be NaN, raises NumPy's `ValueError`.

To avoid it: Pass the edges, as `np.linspace(low, high, bins + 1)`.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import carray
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from kshim.core.cures import Override
from kshim.ir.hints import Builder, Context, Func, Given, Intrinsic, Signature, Type, Typing, Value, Values
from kshim.rules.numba.support.arguments import is_absent, shape_of
from kshim.rules.numba.support.jitable import jitable
from kshim.rules.numba.support.lowerings import plain_type
from kshim.rules.numba.support.scans import has_nan

ID = "exact-histogram-bins"
GROUP = "conformance"
AFTER = {"constant-histogram": "it builds on the cured range"}
_EPS = np.finfo(np.float64).eps
_BLOCK = 512
_MOST_BINS = 2.0**31 - 1


@intrinsic
def _room_for_places(typing_context: Typing) -> Intrinsic:
    """On the stack, so that a call allocates no more than Numba's."""

    def generate(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        return cgutils.alloca_once(builder, cgutils.int32_t, size=_BLOCK)

    return types.CPointer(types.int32)(), generate


@intrinsic
def _no_values(typing_context: Typing, values: Type) -> Intrinsic:
    """An empty array. Where it has the type of `values`, Numba has already compiled its function for it."""
    kind = values if isinstance(values, types.Array) and values.ndim else types.float64[::1]
    return kind(values), lambda context, *_: context.get_constant_null(kind)


@partial(jitable, fastmath=False)
def _count(values: Any, edges: Any, counts: Any) -> None:
    """A vectorised loop places the values of a block. Only one next to an edge is then held against it."""
    low, high, last = edges[0], edges[-1], len(counts) - 1
    scale, end = len(counts) / (high - low), min(float(len(counts)), _MOST_BINS)
    # How far a place may be from the middle of its bin, given what rounding does to it and to the edges.
    reach = 0.5 - 16 * _EPS * max(abs(low), abs(high)) * scale
    places = carray(_room_for_places(), _BLOCK)
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        for i in range(len(block)):
            place = (np.float64(block[i]) - low) * scale
            whole = np.floor(place)
            is_clear = (abs(place - whole - 0.5) < reach) & (place > 0) & (place < end)
            places[i] = np.int32(whole if is_clear else -1.0)
        for i in range(len(block)):
            if places[i] >= 0:
                counts[np.uint32(places[i])] += 1
            elif low <= block[i] <= high:
                value = np.float64(block[i])
                at = np.intp(min(float(last), (value - low) * scale))
                while at > 0 and value < edges[at]:
                    at -= 1
                while at < last and value >= edges[at + 1]:
                    at += 1
                counts[at] += 1


def _as_vector(values: Any) -> Any:
    """The items in any order. Only compiled code can call this."""
    raise NotImplementedError


@overload(_as_vector, strict=False)
def _with_least_copying(values: Type) -> Func | None:
    if isinstance(values, types.Array) and values.ndim == 1:
        return lambda values: values
    if isinstance(values, types.Array) and values.layout == "F":
        return lambda values: values.T.ravel()
    return lambda values: np.asarray(values).ravel()


def _fits_double_edges(kind: Type) -> bool:
    return isinstance(kind, types.Integer | types.Boolean) or kind == types.float64


def _choose(own: Func, a: Type, bins: Given = 10, range: Given = None) -> Func | None:
    def exact(a: Any, bins: Any = 10, range: Any = None) -> Any:
        counts, edges = own(_no_values(a), bins, range)
        if has_nan(edges):
            raise ValueError("histogram(): range is not finite")
        if edges[0] < edges[-1]:
            _count(_as_vector(a), edges, counts)
        return counts, edges

    # With no range, Numba finds the ends and calls `np.histogram` again.
    if is_absent(range) or not isinstance(bins, int | types.Integer):
        return None
    ends = plain_type(range)
    kinds = ends.types if isinstance(ends, types.BaseTuple) else (shape_of(ends)[1],)
    return exact if all(map(_fits_double_edges, (shape_of(a)[1], *kinds))) else None


CURES = (Override(np.histogram, _choose),)
