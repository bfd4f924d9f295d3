"""`np.full` with `dtype=bool` or `dtype=int` converts its value.

Numba takes these for no dtype at all, and fills the array with the value as it is.

Before::

    np.full(2, 2.5, dtype=int)      # [2.5, 2.5]

After::

    np.full(2, 2.5, dtype=int)      # [2.0, 2.0]

The array keeps Numba's type, which is that of the value. `builtin-dtypes` gives it NumPy's.

To avoid it: Name NumPy's type, such as `dtype=np.int64`.
"""

from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type

ID = "converted-fill-values"
GROUP = "conformance"


def _choose(own: Func, shape: Type, fill_value: Type, dtype: Given = None) -> Func | None:
    def as_bool(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
        return own(shape, type(fill_value)(1) if fill_value != 0 else fill_value, dtype)

    def as_int(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
        return own(shape, np.trunc(fill_value), dtype)

    builtin = dtype.typing_key if isinstance(dtype, types.Function) else None
    if builtin is bool and isinstance(fill_value, types.Number):
        return as_bool
    return as_int if builtin is int and isinstance(fill_value, types.Float) else None


CURES = (Override(np.full, _choose),)
