"""Write the wrapper of a host's function as one plain function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import EllipsisType, FunctionType
from typing import TypeVar

from kshim.core.cures import Patch

T = TypeVar("T")


def around(
    target: str,
    wrapper: Callable[..., object],
    params: tuple[str, ...] | EllipsisType | None = ...,
    optional: bool = False,
    **bound: object,
) -> Patch:
    """`wrapper` takes the host's arguments, and by keyword the `original` and all that is `bound`.

    The host's leading parameters must be `params`, which by default are the wrapper's positional ones.
    """
    code = wrapper.__code__

    def wrap(original: object) -> FunctionType:
        # A `partial` would not become a method, and a closure would add a frame to every call.
        twin = FunctionType(code, wrapper.__globals__, None, wrapper.__defaults__, wrapper.__closure__)
        twin.__kwdefaults__ = {**(wrapper.__kwdefaults__ or {}), **bound, "original": original}
        return twin

    return Patch(target, code.co_varnames[: code.co_argcount] if params is ... else params, wrap, optional)


@contextmanager
def holding(variable: ContextVar[T], value: T) -> Iterator[T]:
    """Hand a value from the wrapper of one function to the wrapper of one that it calls."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)
