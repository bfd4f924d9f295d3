"""`reduce` of a `@vectorize` function gives in compiled code what it gives in the interpreter.

| Call | Numba | The interpreter |
| --- | --- | --- |
| `add.reduce(bytes, axis=0)`, where `add` returns `int64` | totals in bytes | totals in `int64` |
| `add.reduce(a, axis=(1, 2, 3))` | other axes | these axes |
| `add.reduce(m, axis=(0, 1), initial=5)` | 5 for each column | 5 once |

Before::

    add.reduce(pixels, axis=0)

After::

    add.reduce(pixels, axis=0, dtype=np.int64)
"""

from typing import Any

import numpy as np
from numba.core import types
from numba.core.registry import cpu_target
from numba.cpython.unsafe.tuple import tuple_setitem

from kshim.rules.numba.support.arguments import is_absent


def _choose(own: Any, ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, initial: Any = None) -> Any:
    if array.ndim < 2 or axis == types.Tuple(()):
        return None
    result = ufunc.get_call_type(cpu_target.typing_context, (array.dtype, array.dtype), {}).return_type
    count = array.ndim if is_absent(axis) else len(axis) if isinstance(axis, types.BaseTuple) else 1
    room = (0,) * (count - 1)

    def in_own_type(ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, initial: Any = None) -> Any:
        return ufunc.reduce(array, axis, result, initial)

    def initial_once(ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, initial: Any = None) -> Any:
        if array.size == 0:
            return own(ufunc, array, axis, dtype, initial)
        return ufunc(initial, ufunc.reduce(array, axis, dtype))

    def lowest_first(ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, initial: Any = None) -> Any:
        axes, others = sorted([each + array.ndim * (each < 0) for each in axis]), room
        if axes[0] < 0 or axes[1] == axes[0]:
            raise ValueError("Invalid axis")
        for at in range(count - 1):
            others = tuple_setitem(others, at, np.intp(axes[at + 1] - 1))
        return ufunc.reduce(ufunc.reduce(array, axes[0], dtype), others)

    if count > 1 and not is_absent(initial):
        return initial_once
    if count > 2 and not is_absent(axis):
        return lowest_first
    return in_own_type if count == 1 and is_absent(dtype) and result != array.dtype else None


OVERRIDES = {"ol_reduce": _choose}
