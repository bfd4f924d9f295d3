"""`!=` on a string that may be None is the opposite of `==`.

Numba's `==` looks inside an optional string. Its `!=` takes one for a value of another type, and is
always True.

Before::

    True                        # written as: label != "hot"

After::

    not (label == "hot")

To avoid it: Write `not (a == b)`.
"""

import operator

from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type
from kshim.rules.numba.support.arguments import STRINGS

ID = "unequal-optional-strings"
GROUP = "conformance"
AFTER = {"optional-equals-none": "it has the last word on strings"}


def _choose(own: Func, a: Type, b: Type) -> Func | None:
    inner = [each.type if isinstance(each, types.Optional) else each for each in (a, b)]
    if inner == [a, b] or not all(isinstance(each, STRINGS) for each in inner):
        return None
    return lambda a, b: not (a == b)  # noqa: SIM201


CURES = (Override(operator.ne, _choose),)
