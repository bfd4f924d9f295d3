"""Sorting puts NaT last.

Every comparison with NaT is false, so Numba's sorts leave even the real times out of order. `np.unique`,
`np.isin` and the other functions of sets then miss items.

Before::

    np.sort(np.array([3, "NaT", 1], "m8[s]"))   # [3, NaT, 1]

After::

    np.sort(np.array([3, "NaT", 1], "m8[s]"))   # [1, 3, NaT]

To avoid it: Sort the counts less one, as integers: `np.argsort(times.view(np.int64) - 1)`.
"""

from functools import cache
from typing import Any

from numba.core import types

from kshim.core import journal
from kshim.ir.hints import Func, Intrinsic, Type, Typing
from kshim.rules.numba.support.arguments import is_time
from kshim.rules.wrapping import around

ID = "nat-sorts-last"
GROUP = "conformance"


@cache
def _comparison() -> Any:
    from numba.extending import intrinsic

    @intrinsic
    def rank(typing_context: Typing, time: Type) -> Intrinsic:
        # NaT is the least integer, so one less than it is the greatest.
        return types.int64(time), lambda context, builder, _, args: builder.sub(args[0], args[0].type(1))

    def is_earlier(a: Any, b: Any) -> Any:
        return rank(a) < rank(b)

    return is_earlier


def _lt_implementation(dtype: Type, *, original: Func) -> object:
    if not is_time(dtype):
        return original(dtype)
    journal.fired(ID)
    return _comparison()


CURES = (around("numba.np.arrayobj:lt_implementation", _lt_implementation),)
