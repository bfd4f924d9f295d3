"""The arguments of a function with keyword-only parameters go where Python puts them.

Called from the interpreter, Numba gives the positional parameters' defaults to the last parameters. Called
from compiled code, it takes the last positional arguments for the keyword-only ones.

Before::

    def f(x, scale=2, *, offset=100): ...
    f(1, 5)                     # offset is 2, or 5 if the caller is compiled

After::

    f(1, 5)                     # offset is 100

A function that also has `*args` is left alone.

To avoid it: Remove the `*` from the parameters.
"""

from dataclasses import dataclass
from inspect import CO_VARARGS, Parameter, Signature
from types import FunctionType
from typing import Any

from kshim.core import journal
from kshim.ir.hints import Func, Jitted
from kshim.rules.wrapping import around

ID = "keyword-only-arguments"
GROUP = "conformance"
EARLY = "keyword-only parameter"


@dataclass(frozen=True)
class _Required:
    """Fills the place of a parameter without a default, since Numba's defaults can have no gap."""

    name: str

    @property
    def _numba_type_(self) -> Any:
        raise TypeError(f"missing the required keyword-only argument '{self.name}'")


def _with_all_defaults(function: Any, pysig: Signature) -> Any:
    defaults = list(function.__defaults__ or ())
    for parameter in pysig.parameters.values():
        if parameter.kind is Parameter.KEYWORD_ONLY:
            if parameter.default is not Parameter.empty:
                defaults.append(parameter.default)
            elif defaults:
                defaults.append(_Required(parameter.name))
    twin = FunctionType(function.__code__, function.__globals__, None, tuple(defaults), function.__closure__)
    twin.__doc__ = function.__doc__
    return twin


def _init(
    self: Jitted, arg_count: int, py_func: Any, pysig: Any, *args: Any, original: Func, **kwargs: object
) -> None:
    code = py_func.__code__
    if not code.co_kwonlyargcount or code.co_flags & CO_VARARGS:
        return original(self, arg_count, py_func, pysig, *args, **kwargs)
    original(self, arg_count, _with_all_defaults(py_func, pysig), pysig, *args, **kwargs)
    self.py_func, self.__defaults__ = py_func, py_func.__defaults__
    return journal.fired(ID, "its defaults", kernel=py_func.__qualname__)


def _fold_arguments(pysig: Any, *args: object, original: Func, **kwargs: object) -> object:
    kinds = {parameter.kind for parameter in pysig.parameters.values()}
    if Parameter.KEYWORD_ONLY in kinds and Parameter.VAR_POSITIONAL not in kinds:
        # Numba also comes here with every argument in its place, so both forms must bind.
        ordinary = [
            each.replace(kind=Parameter.POSITIONAL_OR_KEYWORD) if each.kind is each.KEYWORD_ONLY else each
            for each in pysig.parameters.values()
        ]
        pysig = Signature(ordinary, __validate_parameters__=False)
        journal.fired(ID, "a call")
    return original(pysig, *args, **kwargs)


CURES = (
    around("numba.core.dispatcher:_DispatcherBase.__init__", _init),
    around("numba.core.dispatcher:fold_arguments", _fold_arguments, ("pysig", "args", "kws")),
    around("numba.core.typing:fold_arguments", _fold_arguments, ("pysig", "args", "kws")),
)
