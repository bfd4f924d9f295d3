"""Whether the iterations of a `prange` may run at once, judged by the addresses that they touch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np


def addresses(array: Any) -> set[int]:
    found = np.array(array.ctypes.data)
    for length, stride in zip(array.shape, array.strides, strict=True):
        found = np.add.outer(found, np.arange(length) * stride)
    return set(found.ravel().tolist())


def race_free(scope: dict[str, Any], indices: str, writes: Sequence[str], reads: Sequence[str]) -> bool:
    """`writes` and `reads` are expressions in `i` for views, such as `x[i, ...]` for one item or row."""

    def touched(views: Sequence[str], i: int) -> set[int]:
        return {address for view in views for address in addresses(eval(view, scope, {"i": i}))}

    written: set[int] = set()
    users: Counter[int] = Counter()
    for i in eval(f"range({indices})", scope):
        own = touched(writes, i)
        written |= own
        users.update(own | touched(reads, i))
    return all(users[address] == 1 for address in written)
