"""`np.average(a, axis)` averages along the axis.

Without weights, Numba accepts `axis` and then averages the whole array.

Before::

    np.average(a, axis=0)

After::

    a.sum(0) / a.shape[0]

A call with weights, or whose axis is None, still goes to Numba's own function. An optional axis of a matrix
would give results of two types, so there the call raises an error if the axis is not None.

To avoid it: Write `a.sum(axis=k) / a.shape[k]`.
"""

from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type
from kshim.rules.numba.support.arguments import is_absent, shape_of
from kshim.rules.numba.support.jitable import jitable

ID = "average-along-axis"
GROUP = "conformance"
AFTER = {"integers-as-floats": "that rule's average ignores the axis, as Numba's does"}


@jitable
def _check(axes: Any, ndim: int) -> None:
    for axis in axes:
        if not -ndim <= axis < ndim:
            raise ValueError("np.average: axis is out of bounds")


@jitable
def _descending(axes: Any, ndim: int) -> list[int]:
    _check(axes, ndim)
    return sorted([int(axis) % ndim for axis in axes])[::-1]


def _summing(count: int, dtype: Any) -> Any:
    """A function that sums over the first so many axes of a list. Each sum has a type of its own."""
    if count == 0:
        return jitable(lambda values, axes: values)
    earlier = _summing(count - 1, dtype)
    return jitable(lambda values, axes: earlier(values, axes).sum(axis=axes[count - 1], dtype=dtype))


def _choose(own: Func, a: Type, axis: Given = None, weights: Given = None) -> Func | None:
    if is_absent(axis) or not is_absent(weights):
        return None
    ndim, item = shape_of(a)
    is_tuple = isinstance(axis, types.BaseTuple)
    count = len(axis) if is_tuple else 1
    if isinstance(axis, types.Optional):

        def if_none(a: Any, axis: Any = None, weights: Any = None) -> Any:
            if ndim > 1 and axis is not None:
                raise TypeError("np.average: Numba cannot average along an axis that may also be None")
            return np.average(a)

        return if_none
    if not isinstance(item, types.Number | types.Boolean) or not count:
        return None
    axes_of = jitable((lambda axis: axis) if is_tuple else (lambda axis: (axis,)))

    def whole(a: Any, axis: Any = None, weights: Any = None) -> Any:
        _check(axes_of(axis), max(ndim, 1))
        return np.average(a)

    dtype = getattr(np, item.name) if isinstance(item, types.Float | types.Complex) else np.float64
    summed = _summing(count, dtype)

    def along(a: Any, axis: Any = None, weights: Any = None) -> Any:
        values, terms = np.asarray(a), 1
        axes = _descending(axes_of(axis), ndim)
        for at in axes:
            terms *= values.shape[at]
        return np.divide(summed(values, axes), dtype(terms))

    return whole if count >= ndim else along


CURES = (Override(np.average, _choose),)
