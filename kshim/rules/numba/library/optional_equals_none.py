"""A variable that may be None is equal to None when it is None.

Numba decides `== None` and `!= None` from the types alone.

Before::

    best == None    # always False

After::

    best is None

To avoid it: Write `is None`.
"""

import operator
from functools import partial

from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type

ID = "optional-equals-none"
GROUP = "conformance"


def _choose(wanted: bool, own: Func, a: Type, b: Type) -> Func | None:
    if isinstance(a, types.Optional) and isinstance(b, types.NoneType):
        return lambda a, b: (a is None) == wanted
    if isinstance(a, types.NoneType) and isinstance(b, types.Optional):
        return lambda a, b: (b is None) == wanted
    return None


CURES = (Override(operator.eq, partial(_choose, True)), Override(operator.ne, partial(_choose, False)))
