"""Keep Python objects alive while compiled code holds copies of them. Cached code calls `keep` by name."""

from collections import deque
from contextlib import suppress
from typing import Any

_RECHECKED = 3
"""More than one, so that the search for copies that are out of use keeps up with new ones."""

_kept: deque[tuple[object, Any]] = deque()


def keep(container: object, memory: Any) -> None:
    """`memory` is a counted reference to the copy. Each call lets go of some that nothing else refers to."""
    with suppress(IndexError):
        for _ in range(_RECHECKED):
            if (oldest := _kept.popleft())[1].refcount > 1:
                _kept.append(oldest)
    _kept.append((container, memory))
