"""`np.kron` returns a type that holds both operands.

Numba gives the product the type of the first operand, so integers times floats are truncated, and booleans
times numbers are booleans.

Before::

    np.kron(a, b)

After::

    np.kron(a.astype(np.result_type(a, b)), b)

That changes the type of products that Numba gets right too, so this rule is off until enabled. Where both
operands are integers, both real or both complex, the result keeps Numba's type.

To avoid it: Convert the first operand to the type of the result.
"""

import numpy as np
from numba.core import types
from numba.np.numpy_support import as_dtype

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type
from kshim.rules.numba.support.arguments import shape_of

ID = "promoted-kron"
GROUP = "opt-in"
_RANK = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def _choose(own: Func, a: Type, b: Type) -> Func | None:
    first, second = (as_dtype(types.unliteral(shape_of(each)[1])) for each in (a, b))
    if _RANK.get(second.kind, 0) <= _RANK.get(first.kind, len(_RANK)):
        return None
    wide = np.promote_types(first, second).type
    # Numba's own implementation has the type of the result built in, so another one is needed.
    if isinstance(a, types.Array):
        return lambda a, b: np.kron(a.astype(wide), b)
    return lambda a, b: np.kron(wide(a), b)


CURES = (Override(np.kron, _choose),)
