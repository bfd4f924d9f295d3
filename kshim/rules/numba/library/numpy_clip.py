"""`np.clip` broadcasts its three operands, and heeds a limit that is NaN or outside the array's type.

Numba makes a result of the first operand's shape, and writes past it if a limit is larger. It ignores a limit
that is NaN or NaT. Where one limit is an array, it converts the other to the type of the items, which makes
the least integer of an infinity. Before 0.68 it takes an output of any shape.

Before::

    np.clip(column, 0.0, row)           # the shape of `column`

After::

    np.minimum(np.maximum(column, 0.0), row)

The result keeps Numba's type, and every other call runs Numba's own loop.
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.extending import register_jitable

from kshim.rules.numba.support.arguments import is_absent, is_inexact, is_time
from kshim.rules.numba.support.scans import has_nan


@register_jitable
def _widens(a: Any, shape: Any) -> bool:
    widens = len(shape) > a.ndim
    for at in range(1, min(len(shape), a.ndim) + 1):
        widens |= a.shape[-at] == 1 and shape[-at] != 1
    return widens


def _tests_and_step(a: Any, limit: Any, other: Any, ufunc: Any) -> tuple[Any, Any]:
    """Whether Numba mishandles this limit of an array, and how to apply it."""
    if is_absent(limit):
        return register_jitable(lambda a, limit: False), register_jitable(lambda a, limit: a)
    step = register_jitable(lambda a, limit: ufunc(a, limit))
    if getattr(limit, "ndim", 0):
        return register_jitable(lambda a, limit: _widens(a, limit.shape) or has_nan(limit)), step
    if isinstance(a.dtype, types.Integer) and is_inexact(limit) and isinstance(other, types.Array):
        least, beyond = float(a.dtype.minval), float(a.dtype.maxval + 1)
        return register_jitable(lambda a, limit: not least <= limit < beyond), step
    return register_jitable(lambda a, limit: has_nan(limit)), step


def _choose(own: Any, a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    limits = [limit for limit in (a_min, a_max) if not is_absent(limit)]
    is_plain = all(
        isinstance(each, types.Array | types.Number | types.Boolean) or is_time(each) for each in limits
    )
    if not (is_plain and getattr(a, "ndim", 0) > 0) or isinstance(a.dtype, types.Complex):
        return None
    if is_absent(out) and all(isinstance(limit, types.Integer | types.Boolean) for limit in limits):
        return None
    bad_floor, raised = _tests_and_step(a, a_min, a_max, np.maximum)
    bad_ceiling, lowered = _tests_and_step(a, a_max, a_min, np.minimum)
    dtype, is_fortran = a.dtype, a.layout == "F"

    def into_out(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
        if not (bad_floor(a, a_min) or bad_ceiling(a, a_max)) and out.shape == a.shape:
            return own(a, a_min, a_max, out)
        out[...] = lowered(raised(a, a_min), a_max)
        return out

    def into_new(a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
        if not (bad_floor(a, a_min) or bad_ceiling(a, a_max)):
            return own(a, a_min, a_max, out)
        return _like_numbas(converted(lowered(raised(a, a_min), a_max)))

    # Numba has no `astype` for times, and takes only limits of the same unit.
    converted = np.asarray if is_time(a) else register_jitable(lambda items: items.astype(dtype))
    _like_numbas = np.asfortranarray if is_fortran else np.ascontiguousarray
    return into_new if is_absent(out) else into_out


OVERRIDES = {np.clip: _choose}
