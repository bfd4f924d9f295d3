"""A sum of floats with an integer `dtype` converts each item first, as NumPy does.

Numba adds the float to the total and truncates that, which differs where items have both signs.

Before::

    np.sum(np.array([2.5, -1.5]), dtype=np.int64)   # 0

After::

    np.sum(np.array([2.5, -1.5]), dtype=np.int64)   # 1

To avoid it: Convert the operand with `astype` first.
"""

from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Signature, Value
from kshim.rules.numba.support.lowerings import Call

ID = "converted-sum-items"
GROUP = "conformance"


def _emit(call: Call) -> Value:
    kind: Any = call.signature.return_type

    def converted_sum(a: Any, dtype: Any) -> Any:
        total = kind(0)
        for item in np.nditer(a):
            total += kind(item.item())
        return total

    return call.context.compile_internal(call.builder, converted_sum, call.signature, call.args)


def _choose(signature: Signature) -> Func | None:
    a, *more = signature.args
    names_a_type = len(more) == 1 and isinstance(more[0], types.DTypeSpec)
    is_of_floats = isinstance(a, types.Array) and isinstance(a.dtype, types.Float)
    return (
        _emit if names_a_type and is_of_floats and isinstance(signature.return_type, types.Integer) else None
    )


CURES = (Override(np.sum, _choose, "lowering"), Override("array.sum", _choose, "lowering"))
