"""Keep Python objects alive while compiled code holds copies of them. Cached code calls `keep` by name."""

import gc
from collections import deque
from contextlib import suppress
from typing import Any

_RECHECKED = 3
"""More than one, so that the search for copies that are out of use keeps up with new ones."""

_kept: deque[tuple[object, Any]] = deque()


def _recheck(count: int) -> None:
    """Let go of those among the oldest that nothing else refers to."""
    with suppress(IndexError):
        for _ in range(count):
            if (oldest := _kept.popleft())[1].refcount > 1:
                _kept.append(oldest)


def _after_a_full_collection(phase: str, info: dict[str, int]) -> None:
    if phase == "stop" and info["generation"] == 2:
        _recheck(len(_kept))


def keep(container: object, memory: Any) -> None:
    """`memory` is a counted reference to the copy."""
    if _after_a_full_collection not in gc.callbacks:
        gc.callbacks.append(_after_a_full_collection)
    _recheck(_RECHECKED)
    _kept.append((container, memory))
