"""Keep the cures of `repr` out of programs that only call `str`."""

from typing import Any

from numba.core import types

from kshim.core.cures import Override
from kshim.ir.hints import Func


def str_without_repr(kind: type) -> Override:
    """Numba's `str` also compiles a `repr` that it never calls, and each slice assignment compiles `str`."""

    def choose(object: Any = "") -> Func | None:
        inner = object.type if isinstance(object, types.Optional) else object
        return (lambda object="": object.__str__()) if type(inner) is kind else None

    return Override(str, choose, "shortcut")
