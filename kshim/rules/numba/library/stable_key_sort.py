"""`sorted` and `list.sort` keep the order of items whose keys are equal.

Numba sorts the keys by quicksort, which shuffles ties in all but short lists. Sorting by one key and then by
another then loses the first order.

Before::

    sorted(range(20), key=is_odd)       # the even numbers first, in no order

After::

    sorted(range(20), key=is_odd)       # [0, 2, 4, ..., 1, 3, 5, ...]

Numba's own sort still runs. Each run of ties is then put back in order, in place, in a list of fewer than
2**31 items.

To avoid it: Make the keys unique, as a tuple that ends in the item's place.
"""

import operator
from functools import partial
from typing import Any

from numba.cpython import listobj

from kshim.core.cures import Override
from kshim.ir.hints import Func, Type

ID = "stable-key-sort"
GROUP = "conformance"
_HALF = 32
"""The upper halves of the indices are the only scratch memory."""
_LOWER, _MOST_ITEMS = 2**_HALF - 1, 2 ** (_HALF - 1)


def _choose(comes_before: Any, own: Func, keys: Type) -> Func | None:
    def argsort(keys: Any) -> Any:
        order = own(keys)
        count, at = len(order), 1
        while at < count and (
            order[at - 1] < order[at] or comes_before(keys[order[at - 1]], keys[order[at]])
        ):
            at += 1
        if at >= count or count >= _MOST_ITEMS:
            return order
        # An item's upper half gets the start of its run. The lower half of that start gets the run's end.
        start, previous = 0, order[0]
        for at in range(count):
            item = order[at] & _LOWER
            if at and comes_before(keys[previous], keys[item]):
                start = at
            order[item] |= start << _HALF
            order[start], previous = order[start] & ~_LOWER | at, item
        # Each run is filled from its end, so its first item overwrites the note of the next free place.
        for item in range(count - 1, -1, -1):
            start = order[item] >> _HALF
            place = order[start] & _LOWER
            order[start] -= place > start
            order[place] = order[place] & ~_LOWER | item
        for at in range(count):
            order[at] &= _LOWER
        return order

    return argsort


# Reflected and typed lists both sort their keys through these.
CURES = (
    Override(listobj.arg_sort_forwards, partial(_choose, operator.lt)),
    Override(listobj.arg_sort_backwards, partial(_choose, operator.gt)),
)
