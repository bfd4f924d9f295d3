"""`np.clip` of integers gives floats for float limits.

Numba gives the result the type of the array, and so truncates the limits.

Before::

    np.clip(counts, 0.5, 2.5)                       # integers

After::

    np.clip(counts.astype(np.float64), 0.5, 2.5)

That changes the type where the limits are whole numbers too, so this rule is off until enabled.

To avoid it: Write `np.minimum(np.maximum(a, low), high)`.
"""

import numpy as np
from numba.core import types
from numba.np.numpy_support import as_dtype

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type
from kshim.rules.numba.support.arguments import is_absent, is_inexact, shape_of

ID = "promoted-clip"
GROUP = "opt-in"
AFTER = {"numpy-clip": "it converts the array, and hands it to the cured function"}


def _choose(own: Func, a: Type, a_min: Type, a_max: Type, out: Given = None) -> Func | None:
    floats = [as_dtype(shape_of(limit)[1]) for limit in (a_min, a_max) if is_inexact(limit)]
    if not (floats and is_absent(out) and isinstance(a, types.Array)) or is_inexact(a):
        return None
    wide = np.result_type(as_dtype(a.dtype), *floats).type
    return lambda a, a_min, a_max, out=None: np.clip(a.astype(wide), a_min, a_max)


CURES = (Override(np.clip, _choose),)
