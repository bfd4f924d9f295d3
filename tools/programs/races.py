"""Whether the iterations of a `prange` may run at once, judged by the addresses that they touch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def addresses(array: Any) -> set[int]:
    found = np.array(array.ctypes.data)
    for length, stride in zip(array.shape, array.strides, strict=True):
        found = np.add.outer(found, np.arange(length) * stride)
    return set(found.ravel().tolist())


def race_free(scope: dict[str, Any], indices: str, writes: Sequence[str], reads: Sequence[str]) -> bool:
    """`writes` and `reads` are expressions in `i` for views, such as `x[i, ...]` for one item or row."""

    def touched(views: Iterable[Any]) -> set[int]:
        return {address for view in views for address in addresses(view)}

    iterations = eval(f"[([{', '.join(writes)}], [{', '.join(reads)}]) for i in range({indices})]", scope)
    written: set[int] = set()
    users: Counter[int] = Counter()
    for targets, sources in iterations:
        own = touched(targets)
        written |= own
        users.update(own | touched(sources))
    return all(users[address] == 1 for address in written)
