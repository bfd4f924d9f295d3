"""Take over one of Numba's library functions, for the argument types that it gets wrong.

This acts where the function is implemented, so it makes no difference how a program reaches it: by an
alias, with keywords or `*args`, or from an overload that is inlined.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from kshim.core import journal
from kshim.core.cures import Patch


def overriding(rule: str, function: Any, choose: Callable[..., Any]) -> Patch:
    """`choose` is written as for `@overload`, and returns None to leave a call to Numba."""

    @cache
    def template_like(numbas: Any) -> Any:
        own = {"_overload_func": staticmethod(choose), "_impl_cache": {}, "_strict": False}
        return type(numbas.__name__, (numbas,), own)

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def get_impl(self: Any, args: Any, kws: Any) -> Any:
            if type(self).key is function and self._overload_func.__module__.startswith("numba."):
                found = original(template_like(self.__class__)(self.context), args, kws)
                if found[0] is not None:
                    journal.fired(rule, f"np.{function.__name__}")
                    return found
            return original(self, args, kws)

        return get_impl

    return Patch(
        "numba.core.typing.templates:_OverloadFunctionTemplate._get_impl", ("self", "args", "kws"), wrap
    )
