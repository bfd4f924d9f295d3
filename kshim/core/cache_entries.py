"""What a rule may add to an entry of Numba's cache. The hook acts on it, since a warm start loads no rule."""

from collections.abc import Callable
from contextvars import ContextVar
from types import FunctionType
from typing import Any, NamedTuple

function: ContextVar[FunctionType] = ContextVar("function")
"""The one whose entry is being loaded or saved."""


class Conditional(NamedTuple):
    """An entry that is used only while `holds` says so of its function. That test is pickled with it."""

    data: Any
    rule: str
    holds: Callable[[FunctionType], bool]
