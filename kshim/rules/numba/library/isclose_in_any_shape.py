"""`np.isclose` compares every item of two arrays of several dimensions.

Numba makes room for one row's worth of answers, writes past it, and repeats that row.

Before::

    np.isclose(np.eye(2), np.ones((2, 2)))      # [[True, False], [True, False]]

After::

    np.isclose(np.eye(2), np.ones((2, 2)))      # [[True, False], [False, True]]

To avoid it: For finite values, write the test out: `np.abs(a - b) <= 1e-8 + 1e-5 * np.abs(b)`.
"""

from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type

ID = "isclose-in-any-shape"
GROUP = "conformance"


def _choose(
    own: Func, a: Type, b: Type, rtol: Given = 1e-05, atol: Given = 1e-08, equal_nan: Given = False
) -> Func | None:
    def isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False) -> Any:
        shape = np.broadcast_shapes(a.shape, b.shape)
        one, other, close = np.broadcast_to(a, shape), np.broadcast_to(b, shape), np.empty(shape, np.bool_)
        for at in np.ndindex(shape):
            close[at] = np.isclose(one[at], other[at], rtol, atol, equal_nan)
        # Numba's own result is a read-only broadcast, and callers are compiled for that type.
        return np.broadcast_to(close, shape)

    are_arrays = isinstance(a, types.Array) and isinstance(b, types.Array)
    return isclose if are_arrays and max(a.ndim, b.ndim) > 1 else None


CURES = (Override(np.isclose, _choose),)
