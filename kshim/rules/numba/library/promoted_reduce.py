"""In compiled code, `reduce` of a `@vectorize` function keeps its totals in the function's result type.

Numba keeps them in the type of the array, so totals of bytes wrap round.

Before::

    add.reduce(pixels, axis=0)

After::

    add.reduce(pixels, axis=0, dtype=np.int64)

That changes the type of totals that fit too, so this rule is off until enabled.
"""

from typing import Any

from numba.core import types
from numba.core.registry import cpu_target

from kshim.rules.numba.support.arguments import is_absent


def _choose(own: Any, ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, initial: Any = None) -> Any:
    # Numba takes several axes one at a time, and already keeps the total of a vector in the right type.
    if array.ndim < 2 or not isinstance(axis, int | types.Integer) or not is_absent(dtype):
        return None
    result = ufunc.get_call_type(cpu_target.typing_context, (array.dtype, array.dtype), {}).return_type

    def reduce(ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, initial: Any = None) -> Any:
        return ufunc.reduce(array, axis, result, initial)

    return None if result == array.dtype else reduce


OVERRIDES = {"ol_reduce": _choose}
