"""In compiled code, `reduce` of a `@vectorize` function takes the axes that it is given, and `initial` once.

| Call | Numba | The interpreter |
| --- | --- | --- |
| `add.reduce(a, axis=(1, 2, 3))` | the wrong axes | axes 1, 2 and 3 |
| `add.reduce(m, axis=(0, 1), initial=5)` | 5 for each column | 5 once |

Before::

    add.reduce(add.reduce(m, axis=0, initial=5))

After::

    totals = add.reduce(m, axis=0)
    totals[0] = add(5, totals[0])
    add.reduce(totals)

As in Numba, the lowest axis comes first. So types stay, and so does the rounding wherever `initial` is
counted once or can be repeated, as 0 can in a sum.

To avoid it: Reduce one axis at a time, and apply the initial value yourself.
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import intrinsic

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Intrinsic, Type, Typing
from kshim.rules.numba.support.arguments import is_absent
from kshim.rules.numba.support.jitable import jitable
from kshim.rules.numba.support.lowerings import plain_type

ID = "exact-ufunc-reduce"
GROUP = "conformance"


@jitable
def _lowest_and_others(axes: Any, ndim: int, others: Any) -> Any:
    """The other axes are counted without the lowest. `others` is a tuple of their number."""
    seen = 0
    for axis in axes:
        if not -ndim <= axis < ndim:
            raise ValueError("Invalid axis")
        bit = 1 << np.intp(axis) % ndim
        if seen & bit:
            raise ValueError("duplicate value in 'axis'")
        seen |= bit
    lowest, count = -1, 0
    for axis in range(ndim):
        if seen >> axis & 1 and lowest < 0:
            lowest = axis
        elif seen >> axis & 1:
            others, count = tuple_setitem(others, count, axis - 1), count + 1
    return lowest, others


@intrinsic
def _present(typing_context: Typing, value: Type) -> Intrinsic:
    """What an optional value holds. Numba's own `reduce` has refused None by now."""
    return plain_type(value)(plain_type(value)), lambda context, builder, signature, args: args[0]


@jitable
def _first_totals(ufunc: Any, array: Any, lowest: int, others: Any, dtype: Any, initial: Any) -> Any:
    totals, repeats = ufunc.reduce(array, lowest, dtype, initial), 1
    for axis in others:
        repeats *= array.shape[axis + 1]
    start = totals.dtype.type(_present(initial))
    if repeats == 1 or array.size == 0 or ufunc(start, start) == start:
        return totals
    totals = ufunc.reduce(array, lowest, dtype)
    for place in np.ndindex(totals.shape):
        distance = 0
        for axis in others:
            distance += place[axis]
        if distance == 0:
            totals[place] = ufunc(start, totals[place])
    return totals


def _choose(
    own: Func, ufunc: Type, array: Type, axis: Given = 0, dtype: Given = None, initial: Given = None
) -> Func | None:
    # With no axis, Numba calls `reduce` again with all of them.
    count = len(axis) if isinstance(axis, types.BaseTuple) else 1
    if array.ndim < 2 or count < (3 if is_absent(initial) else 2):
        return None
    if not (is_absent(initial) or isinstance(plain_type(initial), types.Number | types.Boolean)):
        return None
    room = (0,) * (count - 1)

    def with_initial(ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, initial: Any = None) -> Any:
        lowest, others = _lowest_and_others(axis, array.ndim, room)
        return ufunc.reduce(_first_totals(ufunc, array, lowest, others, dtype, initial), others)

    def without(ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, initial: Any = None) -> Any:
        lowest, others = _lowest_and_others(axis, array.ndim, room)
        return ufunc.reduce(ufunc.reduce(array, lowest, dtype), others)

    return without if is_absent(initial) else with_initial


CURES = (Override("ol_reduce", _choose),)
