"""`cumsum` and `cumprod` of small unsigned integers do not wrap round.

Numba widens only signed integers, so the running total of a histogram of bytes wraps round.

Before::

    np.cumsum(pixels)                       # [200, 144]

After::

    np.cumsum(pixels.astype(np.int64))      # [200, 400]

NumPy's sums are unsigned. These are signed, since Numba makes a float of a uint64 and an int, and that would
break programs that use them as offsets. Products are unsigned. A function that Numba cannot compile with the
wider type keeps the narrow one, with a warning.
"""

import operator
from functools import partial
from typing import Any

import numpy as np
from numba.core import types


def _choose(step: Any, start: Any, own: Any, a: Any, *more: Any, **named: Any) -> Any:
    def totals(a: Any) -> Any:
        found, total = np.empty(a.size, wide), start
        for at, item in enumerate(a.flat):
            found[at] = total = step(total, item)
        return found

    item, wide = getattr(a, "dtype", None), type(start)
    is_narrow = isinstance(item, types.Integer) and not item.signed and item.bitwidth < types.uintp.bitwidth
    return totals if is_narrow and isinstance(a, types.Array) and not more and not named else None


OVERRIDES = {
    np.cumsum: partial(_choose, operator.add, np.intp(0)),
    np.cumprod: partial(_choose, operator.mul, np.uintp(1)),
}
