"""Rounding, `np.arange` and `np.median` keep all the bits of 64-bit integers.

Numba converts to a float first, which holds 53 bits. A time in nanoseconds or a hash has more.

| Call | Numba |
| --- | --- |
| `round(n)`, `math.floor(n)`, `math.ceil(n)`, `math.trunc(n)`, `np.round(n, 2)` | rounds `n` to 53 bits |
| `np.arange` with an unsigned 64-bit argument | rounds each item, and may get the length wrong |
| `np.median` of integers | overflows as it adds the two in the middle |

Before::

    math.floor(2 ** 53 + 1)     # 9007199254740992

After::

    math.floor(2 ** 53 + 1)     # 9007199254740993

Each result keeps Numba's type.

To avoid it: Round only floats, and take a large offset off before `np.arange` or `np.median`.
"""

import math
from typing import Any

import numpy as np
from numba.core import types
from numba.np import arraymath, arrayobj

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Signature, Type, Value
from kshim.rules.numba.support.arguments import is_absent
from kshim.rules.numba.support.jitable import jitable
from kshim.rules.numba.support.lowerings import Call

ID = "exact-large-integers"
GROUP = "conformance"
AFTER = {"infinite-values": "it builds on the cured `np.arange`"}
_EXACT_IN_A_FLOAT = 2.0**53


def _is_wide(kind: Type) -> bool:
    return isinstance(kind, types.Integer) and kind.bitwidth == 64


def _unchanged(call: Call) -> Value:
    return call.context.cast(call.builder, call.args[0], call.signature.args[0], call.signature.return_type)


def _to_integer(signature: Signature) -> Func | None:
    return _unchanged if len(signature.args) == 1 and _is_wide(signature.args[0]) else None


def _round_takes_integers(found: Signature, *given: Any) -> Any:
    return found.replace(args=given) if len(given) == 1 and _is_wide(given[0]) else None


def _numpy_round(own: Func, a: Type, decimals: Given = 0, out: Given = None) -> Func | None:
    def rounded(a: Any, decimals: Any = 0, out: Any = None) -> Any:
        return own(a, decimals if decimals < 0 else 0, out)

    return rounded if _is_wide(a) and isinstance(decimals, types.Integer) and is_absent(out) else None


@jitable
def _counted_in_words(item: Any, start: Any, stop: Any, step: Any) -> Any:
    first, last, stride = np.uint64(start), np.uint64(stop), np.uint64(abs(step))
    span = last - first if step > 0 else first - last
    is_empty = last <= first if step > 0 else first <= last
    items = np.empty(0 if is_empty else np.intp((span - np.uint64(1)) // stride) + 1, item)
    for at in range(len(items)):
        items[at] = first + np.uint64(at) * np.uint64(step)
    return items


def _arange(
    own: Func, start: Type, /, stop: Given = None, step: Given = None, dtype: Given = None
) -> Func | None:
    def from_to(start: Any, /, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
        stride = 1 if step is None else step
        if stride == 0 or min(start, stop) < 0 or max(start, stop) < _EXACT_IN_A_FLOAT:
            return own(start, stop, step, dtype)
        return _counted_in_words(item, start, stop, stride)

    given = [types.unliteral(each) for each in (start, stop, step) if not is_absent(each)]
    are_integers = all(isinstance(each, types.Integer) for each in given)
    if not are_integers or types.uint64 not in given or is_absent(stop):
        return None
    named = dtype.type if isinstance(dtype, types.Optional) else dtype
    item = arrayobj._arange_dtype(*given) if is_absent(named) else named.dtype
    return None if isinstance(item, types.Float) else from_to


def _median(own: Func, items: Type, n: Type) -> Func | None:
    def median(items: Any, n: Any) -> Any:
        found = own(items, n)
        if n % 2 or n == 0:
            return found
        # Numba's search has left the two in their places.
        mean = (np.float64(items[n // 2 - 1]) + np.float64(items[n // 2])) / 2
        return mean if abs(mean - found) > 2.0**61 else found

    return median if _is_wide(items.dtype) else None


CURES = (
    Override(round, _round_takes_integers, "typing"),
    *(Override(each, _to_integer, "lowering") for each in (round, math.floor, math.ceil, math.trunc)),
    *(Override(each, _numpy_round) for each in (np.round, np.around)),
    Override(np.arange, _arange),
    Override(arraymath._median_inner, _median),
)
