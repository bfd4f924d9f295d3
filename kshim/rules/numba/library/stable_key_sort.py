"""`sorted` and `list.sort` keep the order of items whose keys are equal.

Numba sorts the keys by quicksort, which shuffles ties in all but short lists. Sorting by one key and then by
another then loses the first order.

Before::

    sorted(range(20), key=is_odd)       # the even numbers first, in no order

After::

    sorted(range(20), key=is_odd)       # [0, 2, 4, ..., 1, 3, 5, ...]

Numba's own sort still runs. One more pass then puts each run of ties back in order.

To avoid it: Make the keys unique, as a tuple that ends in the item's place.
"""

import operator
from functools import partial
from typing import Any

import numpy as np
from numba.cpython import listobj

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type

ID = "stable-key-sort"
GROUP = "conformance"


def _choose(comes_before: Any, own: Func, keys: Type) -> Func | None:
    def argsort(keys: Any) -> Any:
        order = own(keys)
        count, at = len(order), 1
        while at < count and (
            order[at - 1] < order[at] or comes_before(keys[order[at - 1]], keys[order[at]])
        ):
            at += 1
        if at >= count:
            return order
        run_of_item, next_place = np.empty(count, np.intp), np.empty(count, np.intp)
        start = 0
        for at in range(count):
            if at and comes_before(keys[order[at - 1]], keys[order[at]]):
                start = at
            run_of_item[order[at]], next_place[at] = start, at
        for item in range(count):
            run = run_of_item[item]
            order[next_place[run]] = item
            next_place[run] += 1
        return order

    return argsort


# Reflected and typed lists both sort their keys through these.
CURES = (
    Override(listobj.arg_sort_forwards, partial(_choose, operator.lt)),
    Override(listobj.arg_sort_backwards, partial(_choose, operator.gt)),
)
