"""`np.average(a, axis)` averages along the axis.

Without weights, Numba accepts `axis` and then averages the whole array.

Before::

    np.average(a, axis=0)

After::

    a.sum(0) / a.shape[0]

A call with weights, or whose axis is None, still goes to Numba's own function.
"""

from typing import Any

import numpy as np
from numba.core import ir, types
from numba.extending import overload

from kshim.core.cures import Pass
from kshim.ir.numba.callees import calls_to, define_before


def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    return np.average(a, axis, weights)


@overload(average, strict=False)
def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    def absent(argument: Any) -> bool:
        return argument is None or isinstance(argument, types.NoneType | types.Omitted)

    if absent(axis) or not absent(weights):
        return lambda a, axis=None, weights=None: np.average(a, axis, weights)
    inexact = isinstance(getattr(a, "dtype", None), types.Float | types.Complex)
    dtype = getattr(np, a.dtype.name) if inexact else np.float64

    def along(a: Any, axis: Any = None, weights: Any = None) -> Any:
        values = np.asarray(a)
        if not -values.ndim <= axis < values.ndim:
            raise ValueError("np.average: axis is out of bounds")
        at = axis % values.ndim
        return np.divide(values.sum(axis=at, dtype=dtype), dtype(values.shape[at]))

    return along


def _redirect(state: Any) -> bool:
    changed = False
    for block, statement in calls_to(state.func_ir, np.average):
        call = statement.value
        if state.func_id.modname != __name__ and (len(call.args) > 1 or "axis" in dict(call.kws)):
            call.func = define_before(
                state.func_ir, block, statement, ir.Global("average", average, call.loc)
            )
            changed = True
    return changed


CURES = (Pass("numba.core.typed_passes:NopythonTypeInference", _redirect),)
