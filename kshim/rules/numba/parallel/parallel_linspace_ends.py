"""Parallel `np.linspace` gives the right ends, and takes one point or none.

Under `parallel=True`, Numba divides by `num - 1` for every point. One point is then NaN, no points write
outside the array, and the last of several can miss `stop` by a rounding error.

Before::

    out[0] = start
    out[i] = start + (stop - start) * (i / (num - 1))

After::

    out[i] = stop if 0 < i == num - 1 else start + (stop - start) * (i / max(num - 1, 1))

The other points keep their bits.

To avoid it: Call `np.linspace` in a function without `parallel=True`.
"""

from typing import Any

import numba
import numpy as np

from kshim.core import journal
from kshim.ir.hints import Func, Type
from kshim.rules.numba.support.replacements import replacing

ID = "parallel-linspace-ends"
GROUP = "miscompilation"


def _choose(numba_choice: Func, result: Type, *arguments: Any, **keywords: Any) -> Any:
    chosen = numba_choice(result, *arguments, **keywords)
    # With two arguments, Numba's choice calls np.linspace again with three.
    if chosen is None or len(arguments) != 3:
        return chosen
    journal.fired(ID, "np.linspace")
    # Numba inlines this among the user's globals, with `numba` and `np` added.
    dtype = np.dtype(result.dtype.name)

    def linspace(start: Any, stop: Any, num: int) -> Any:
        numba.parfors.parfor.init_prange()
        out = np.empty(num, dtype)
        last = num - 1 + (num == 1)
        for i in numba.parfors.parfor.internal_prange(num):
            out[i] = stop if i == last else start + (stop - start) * (i / last)
        return out

    return linspace


CURES = (replacing(ID, ("linspace",), _choose),)
