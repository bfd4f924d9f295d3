"""A function that is used as a value does not take another function's return type.

Numba 0.68 compiles such a function for the result type that its receiver declares, and then uses that version
for direct calls too. Where nothing is declared, every release takes the result type of whichever function
comes first in a set.

Before::

    chosen = count if flag else scale
    chosen(x)                   # an int or a float, from run to run
    scale(1.0)                  # 2 from then on

After::

    chosen(x)                   # a float
    scale(1.0)                  # 2.5

The version with another result type is compiled separately. A type that is declared, as by the signature of
one function in a tuple, still holds for calls through the value. Functions of which one returns an int64 and
another a uint64 have no common type, and keep Numba's choice.

To avoid it: Let functions that are used as one value return the same type, or call each by its name.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.typeconv import Conversion

from kshim.core import journal
from kshim.ir.hints import Func, Given, Jitted, Signature, Type, Typing
from kshim.ir.notes import Note
from kshim.rules.wrapping import around

ID = "own-function-results"
GROUP = "miscompilation"
EARLY = "function as value"
_trial = Note[Jitted]("trial")
_twins = Note[dict[Any, tuple[Any, Any]]]("results")
_called = Note[Signature]("call")


def _copy(function: Jitted) -> Any:
    pipeline = function._compiler.pipeline_class
    copy = type(function)(function.py_func, function.locals, function.targetoptions, pipeline_class=pipeline)
    for name in ("_cache", "_cache_hits", "_cache_misses"):
        setattr(copy, name, getattr(function, name))
    return copy


def _own_version(function: Jitted, args: Sequence[Type]) -> Any:
    """A missing one is compiled in a copy, so that Numba stays free to give it any result type."""
    if args in function.overloads or not function._can_compile or function.is_compiling:
        return function.overloads.get(args)
    trial = _trial.ensure(function, lambda: _copy(function))
    with suppress(NumbaError):
        trial.compile(args)
    return trial.overloads.get(args)


def _fits(function: Jitted, own: Func, wanted: Type) -> bool:
    layout = function.targetctx.get_value_type
    is_wider = isinstance(own, types.Array) and own.unify(None, wanted) and layout(own) == layout(wanted)
    return bool(is_wider or types.unliteral(own) == wanted)


def _twin(function: Jitted, sig: Signature, had_twin: bool) -> Any:
    """Another dispatcher to hold the version for `sig`, or None if the function's own will do."""
    is_new = sig.args not in function.overloads
    if (version := _own_version(function, sig.args)) is None:
        return None
    own, wanted = version.signature.return_type, sig.return_type
    # Numba's version for a type that only says less, as int64 does of a constant, serves direct calls too.
    is_alike = _fits(function, own, wanted)
    if is_new and (own == wanted or not is_alike):
        function.add_overload(version)
    if is_alike:
        return None
    conversion = function.typingctx.can_convert(own, wanted)
    widens = function._can_compile and conversion is not None and conversion <= Conversion.safe
    if not (widens or is_new or had_twin):
        return None
    journal.fired(ID, kernel=function.py_func.__qualname__)
    twin = _copy(function)
    if conversion is not None:
        with suppress(NumbaError):
            twin.compile(sig)
    return twin


def _keeping(self: Jitted, sig: Signature, *, original: Func) -> object:
    own = self.overloads.get(sig.args)
    if (own is not None and own.signature.return_type is sig.return_type) or not sig.is_precise():
        return original(self, sig)
    twins, key = _twins.ensure(self, dict), (sig.return_type, sig.args)
    # `recompile` replaces the function's own version, and a twin must follow.
    if key not in twins or twins[key][1] is not own:
        with global_compiler_lock:
            twin = _twin(self, sig, had_twin=key in twins and twins[key][0] is not None)
            twins[key] = twin, self.overloads.get(sig.args)
    return original(twins[key][0] or self, sig)


def _common_result(functions: set[Jitted], args: Sequence[Type], context: Typing) -> Any:
    """None if Numba's choice is as good as any."""
    results = set()
    for function in functions:
        if (version := _own_version(function, args)) is None:
            return None
        results.add(types.unliteral(version.signature.return_type))
    # A function that always raises has the result type None, but it fits any.
    results.discard(types.none)
    common = context.unify_types(*results) if results else None
    return None if _rounds_integers(common, list(results)) else common


def _rounds_integers(common: Given, results: list[Type]) -> bool:
    """No type holds both int64 and uint64, and Numba's common one for them is a float."""
    if isinstance(common, types.BaseTuple):
        return any(_rounds_integers(item, [each[at] for each in results]) for at, item in enumerate(common))
    return isinstance(common, types.Float) and all(isinstance(each, types.Integer) for each in results)


def _unifying(self: Type, context: Any, args: Sequence[Type], kws: Any, *, original: Func) -> object:
    found = original(self, context, args, kws)
    if found is None or not isinstance(self, types.UndefinedFunctionType):
        return found
    common = _common_result(self.dispatchers, found.args, context.context)
    if common is not None and common != found.return_type:
        journal.fired(ID, "a common result type")
        found = found.replace(return_type=common)
    _called[self] = found
    return found


def _as_called(self: Type, *, original: Func) -> object:
    called = _called.get(self)
    return original(self) if called is None else types.FunctionType(called)


CURES = (
    around("numba.core.dispatcher:Dispatcher.get_compile_result", _keeping),
    around("numba.core.types.function_type:FunctionType.get_call_type", _unifying),
    around("numba.core.types.function_type:UndefinedFunctionType.get_precise", _as_called),
)
