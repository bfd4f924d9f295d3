"""Let a patch's own analysis fail without failing the user's compilation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from kshim.core import journal
from kshim.errors import KshimError, KshimWarning

T = TypeVar("T")


def attempt(rule: str, work: Callable[[], T]) -> T | None:
    """The work's result, or None and one warning, after which Numba goes on as it would have."""
    try:
        return work()
    except (KshimError, KshimWarning):
        raise
    except Exception as error:
        journal.problem(rule, f"{type(error).__name__}: {error}")
        return None


@contextmanager
def holding(variable: ContextVar[T], value: T) -> Iterator[T]:
    """Hand a value from the wrapper of one of Numba's functions to the wrapper of one that it calls."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)
