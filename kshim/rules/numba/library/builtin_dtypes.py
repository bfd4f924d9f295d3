"""`np.full` and `np.identity` take Python's `bool`, `int` and `complex` as a dtype.

Numba's other functions refuse these. The two take them for no dtype at all. A program can come to rely on
the type that it gets instead, so this rule is off until enabled.

Before::

    np.full(2, 2.5, dtype=bool)         # [2.5, 2.5]

After::

    np.full(2, 2.5, dtype=np.bool_)     # [True, True]

To avoid it: Name NumPy's type, such as `dtype=np.bool_`.
"""

from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type

ID = "builtin-dtypes"
GROUP = "opt-in"
AFTER = {"converted-fill-values": "it chooses the dtype, and hands it to the cured function"}


def _numpys(dtype: Type) -> Any:
    builtin = dtype.typing_key if isinstance(dtype, types.Function) else None
    return np.dtype(builtin).type if builtin in (bool, int, complex) else None


def _full(own: Func, shape: Type, fill_value: Type, dtype: Given = None) -> Func | None:
    kind = _numpys(dtype)
    return kind and (lambda shape, fill_value, dtype=None: np.full(shape, fill_value, kind))


def _identity(own: Func, n: Type, dtype: Given = None) -> Func | None:
    kind = _numpys(dtype)
    return kind and (lambda n, dtype=None: np.identity(n, kind))


CURES = (Override(np.full, _full), Override(np.identity, _identity))
