"""Parallel `min` and `max` of an array return NaN when the array holds one.

Under `parallel=True`, Numba turns them into a loop over Python's `min` or `max`, which skip a NaN. NumPy,
and Numba without `parallel=True`, return it.

Before::

    for i in prange(len(a)):
        best = max(best, a[i])

After::

    for i in prange(len(a)):
        best = max(best, a[i])
        nans += a[i] != a[i]
    best = nan if nans else best

It is still one parallel loop that fuses with its neighbours, and without a NaN the result is the same.
A kernel whose `fastmath` promises that there is no NaN is left alone. So is a `max` written in a `prange`.

To avoid it: Test `np.isnan(a).any()` first.
"""

from typing import Any

import numba
import numpy as np
from numba.core import targetconfig, types

from kshim.core import journal
from kshim.ir.hints import Func, Type
from kshim.rules.numba.support.replacements import replacing

ID = "parallel-nan-extrema"
GROUP = "miscompilation"


def _promises_no_nan() -> bool:
    flags = targetconfig.ConfigStack.top_or_none()
    return bool(flags and flags.fastmath and flags.fastmath.flags & {"fast", "nnan"})


def _choose(numba_choice: Func, result: Type, *arguments: Any, **keywords: Any) -> Any:
    chosen = numba_choice(result, *arguments, **keywords)
    if chosen is None or not isinstance(result, types.Float) or arguments[0].ndim == 0:
        return chosen
    if _promises_no_nan():
        return chosen
    journal.fired(ID, "min or max of floats")
    # The minimum is the negated maximum of the negated values, bit for bit.
    largest, scalar = int(numba_choice.__name__ == "max_parallel_impl"), getattr(np, result.name)
    sign, start, nan = scalar(1 if largest else -1), scalar(-np.inf), scalar(np.nan)

    # Numba inlines these among the user's globals, with `numba` added, so they can call nothing of kshim's.
    # A branch would keep loops from fusing: hence the tuple, and two checks of which only one can fail.
    def of_vector(a: Any) -> Any:
        numba.parfors.parfor.init_prange()
        numba.parfors.parfor.max_checker(len(a) + 1 - largest)
        numba.parfors.parfor.min_checker(len(a) + largest)
        best, nans = start, 0
        for i in numba.parfors.parfor.internal_prange(len(a)):
            best = max(best, sign * a[i])
            nans += a[i] != a[i]
        return (sign * best, nan)[(nans > 0) + 0]

    def of_grid(a: Any) -> Any:
        numba.parfors.parfor.init_prange()
        numba.parfors.parfor.max_checker(len(a) + 1 - largest)
        numba.parfors.parfor.min_checker(len(a) + largest)
        best, nans = start, 0
        for i in numba.pndindex(a.shape):
            best = max(best, sign * a[i])
            nans += a[i] != a[i]
        return (sign * best, nan)[(nans > 0) + 0]

    return of_vector if arguments[0].ndim == 1 else of_grid


CURES = (replacing(ID, ("min", "max", "amin", "amax"), _choose),)
