"""Keep kshim's wrappers from using up the interpreter's recursion limit.

Numba compiles a callee within its caller's compilation, and the wrappers nearly treble the frames of each
level.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_INNERMOST = 300
"""Frames for the wrappers of the compilation that begins, and for the levels that library cures add."""

_added = ContextVar("added", default=0)


def _own_frames() -> int:
    count = 0
    frame: FrameType | None = sys._getframe()
    while frame:
        count += str(frame.f_globals.get("__name__")).startswith(("kshim.", "contextlib"))
        frame = frame.f_back
    return count


@contextmanager
def own_frames_not_counted() -> Iterator[None]:
    """Raise the limit by kshim's frames alone, so that a compilation without end still meets it."""
    before, wanted = sys.getrecursionlimit(), _own_frames() + _INNERMOST
    during = min(before + wanted - _added.get(), 2**31 - 1)
    token = _added.set(wanted)
    sys.setrecursionlimit(during)
    try:
        yield
    finally:
        _added.reset(token)
        if sys.getrecursionlimit() == during:  # else the program has set its own meanwhile
            sys.setrecursionlimit(before)
