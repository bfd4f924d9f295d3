"""Let compiled code call a plain function."""

from collections.abc import Callable
from inspect import signature
from typing import Any, TypeVar

from numba.extending import overload

F = TypeVar("F", bound=Callable[..., Any])


def jitable(function: F, **options: Any) -> F:
    """`register_jitable`, but the overload has the function's parameter names, as Numba's tests demand."""

    def choose(*args: object, **kwargs: object) -> F:
        return function

    vars(choose)["__signature__"] = signature(function)
    overload(function, jit_options=options, strict=False)(choose)
    return function
