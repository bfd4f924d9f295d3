"""`!=` on a string that may be None is the opposite of `==`.

Numba's `==` looks inside an optional string. Its `!=` takes one for a value of another type, and is
always True.

Before::

    True                        # written as: label != "hot"

After::

    not (label == "hot")
"""

import operator
from typing import Any

from numba.core import types

from kshim.rules.numba.support.arguments import STRINGS


def _choose(own: Any, a: Any, b: Any) -> Any:
    inner = [each.type if isinstance(each, types.Optional) else each for each in (a, b)]
    if inner == [a, b] or not all(isinstance(each, STRINGS) for each in inner):
        return None
    return lambda a, b: not (a == b)  # noqa: SIM201


OVERRIDES = {operator.ne: _choose}
