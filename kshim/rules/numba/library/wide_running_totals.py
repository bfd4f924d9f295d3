"""`cumsum` and `cumprod` of small unsigned integers do not wrap round.

Numba widens only signed integers, so the running total of a histogram of bytes wraps round.

Before::

    np.cumsum(pixels)                       # [200, 144]

After::

    np.cumsum(pixels.astype(np.uint64))     # [200, 400]

The totals are `uint64`, as in NumPy and in later releases of Numba. Compiled code makes a float of such a
total and a signed integer, and some totals are meant to wrap round, so this rule is off until enabled.

To avoid it: Convert the operand with `astype(np.uint64)` first.
"""

import operator
from functools import partial
from typing import Any

import numpy as np
from numba.core import types
from numba.core.registry import cpu_target

from kshim.core.cures import Override
from kshim.ir.hints import Func, Jitted, Type

ID = "wide-running-totals"
GROUP = "opt-in"


def _choose(step: Any, start: int, own: Jitted, a: Type, *more: Type, **named: Type) -> Func | None:
    def totals(a: Any) -> Any:
        found, total = np.empty(a.size, np.uintp), np.uintp(start)
        for at, item in enumerate(a.flat):
            found[at] = total = step(total, item)
        return found

    item = getattr(a, "dtype", None)
    is_narrow = isinstance(item, types.Integer) and not item.signed and item.bitwidth < types.uintp.bitwidth
    if not (is_narrow and isinstance(a, types.Array)) or more or named:
        return None
    numbas = cpu_target.typing_context.resolve_function_type(own._numba_type_, (a,), {}).return_type
    return totals if numbas.dtype == item else None


CURES = (
    Override(np.cumsum, partial(_choose, operator.add, 0)),
    Override(np.cumprod, partial(_choose, operator.mul, 1)),
)
