"""`hasattr` finds `__len__`, `__iter__` and `__getitem__` on arrays, strings and containers.

Numba has these operations, but not as attributes. So a test for a sequence takes the branch for a scalar.

Before::

    len(x) if hasattr(x, "__len__") else 1      # 1, for any array

After::

    len(x) if hasattr(x, "__len__") else 1      # len(x)

The answer is still a constant, so Numba drops the other branch before it is typed. The branch that is
compiled instead may have other types, or call `x.__len__()`, which Numba refuses. So this rule is off until
enabled.

To avoid it: Ask for an attribute that Numba has, such as `shape`, or use `isinstance`.
"""

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type
from kshim.rules.numba.support.arguments import STRINGS

ID = "container-attributes"
GROUP = "opt-in"
_NAMES = ("__len__", "__iter__", "__getitem__")
_CLASSES = (
    (types.Buffer, np.ndarray),
    (types.List | types.ListType | types.LiteralList, list),
    (types.BaseTuple, tuple),
    (STRINGS, str),
    (types.DictType | types.LiteralStrKeyDict, dict),
    (types.Set, set),
    (types.RangeType, range),
)


def _choose(own: Func, obj: Type, name: Type) -> Func | None:
    if not isinstance(name, types.StringLiteral) or name.literal_value not in _NAMES:
        return None
    is_there = any(isinstance(obj, kinds) and hasattr(cls, name.literal_value) for kinds, cls in _CLASSES)
    return (lambda obj, name: True) if is_there else None


CURES = (Override(hasattr, _choose),)
