"""A type that is declared for a local variable of one function does not reach the others.

Numba gives one dictionary, the default of a parameter, to every function that is made without `locals=`.

Before::

    first.locals["step"] = int64    # `step` is now an integer in every such function

After::

    first.locals["step"] = int64    # in `first` alone

A dictionary that the program passes as `locals=` is still used as it is. Functions that are made before
the first compilation, when kshim installs its rules, still share one.
"""

from collections.abc import Callable
from functools import cache
from inspect import signature
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch


class _OwnLocals(dict[str, Any]):
    """Notes the declarations that would have been shared. It is pickled as a plain dictionary."""

    def __setitem__(self, name: str, kind: Any) -> None:
        journal.fired("separate-declared-locals", name)
        super().__setitem__(name, kind)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@cache
def _default_of_jit() -> Any:
    from numba.core.decorators import jit

    return signature(jit).parameters["locals"].default


def _wrap(original: Callable[..., None]) -> Callable[..., None]:
    def init(self: Any, py_func: Any, locals: Any = None, *args: Any, **kwargs: Any) -> None:
        is_shared = locals is None or locals is _default_of_jit()
        original(self, py_func, _OwnLocals() if is_shared else locals, *args, **kwargs)

    return init


CURES = (Patch("numba.core.dispatcher:Dispatcher.__init__", ("self", "py_func", "locals"), _wrap),)
