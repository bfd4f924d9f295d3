"""`np.histogram` of equal values counts them.

Where the range has no width, Numba returns empty bins. NumPy widens the range by a half on each side.

Before::

    np.histogram(np.full(4, 2.0), 2)    # [0, 0], [2.0, 2.0, 2.0]

After::

    np.histogram(np.full(4, 2.0), 2)    # [0, 4], [1.5, 2.0, 2.5]

To avoid it: Where all values equal `v`, pass the range `(v - 0.5, v + 0.5)`.
"""

from typing import Any

import numpy as np
from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func, Given, Type
from kshim.rules.numba.support.arguments import is_absent

ID = "constant-histogram"
GROUP = "conformance"


def _choose(own: Func, a: Type, bins: Given = 10, range: Given = None) -> Func | None:
    def histogram(a: Any, bins: Any = 10, range: Any = None) -> Any:
        low, high = range
        return own(a, bins, (low - 0.5, high + 0.5)) if low == high else own(a, bins, range)

    # With no range, Numba finds the ends and calls `np.histogram` again.
    return None if is_absent(range) or not isinstance(bins, int | types.Integer) else histogram


CURES = (Override(np.histogram, _choose),)
