"""In compiled code, `reduce` of a `@vectorize` function keeps its totals in the function's result type.

Numba keeps them in the type of the array, so totals of bytes wrap round.

Before::

    add.reduce(pixels, axis=0)

After::

    add.reduce(pixels, axis=0, dtype=np.int64)

That changes the type of totals that fit too, so this rule is off until enabled.

To avoid it: Pass `dtype`.
"""

from typing import Any

from numba.core import types
from numba.core.registry import cpu_target

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type
from kshim.rules.numba.support.arguments import is_absent

ID = "promoted-reduce"
GROUP = "opt-in"
AFTER = {"exact-ufunc-reduce": "it chooses the dtype, and hands it to the cured function"}


def _choose(
    own: Func, ufunc: Type, array: Type, axis: Given = 0, dtype: Given = None, initial: Given = None
) -> Func | None:
    # Numba takes several axes one at a time, and already keeps the total of a vector in the right type.
    if array.ndim < 2 or not isinstance(axis, int | types.Integer) or not is_absent(dtype):
        return None
    result = ufunc.get_call_type(cpu_target.typing_context, (array.dtype, array.dtype), {}).return_type

    def reduce(ufunc: Any, array: Any, axis: Any = 0, dtype: Any = None, initial: Any = None) -> Any:
        return ufunc.reduce(array, axis, result, initial)

    return None if result == array.dtype else reduce


CURES = (Override("ol_reduce", _choose),)
