"""Watch calls of jitted functions: Numba's, and numba-dpex's, whose dispatchers derive from them."""

import inspect
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numba.core import types

from kshim import verify
from kshim.core.cures import Patch
from kshim.hooks.patching import add_seam
from kshim.verify import choice, copies, dpex, interpreter, judge, records, reproducer, sampling
from kshim.verify.copies import Unchecked
from kshim.verify.launchers.with_numba import first_items

_frozen: WeakKeyDictionary[Any, dict[str, int]] = WeakKeyDictionary()


def install() -> None:
    add_seam(Patch("numba.core.dispatcher:Dispatcher.__call__", None, _watch), outermost=True)


def _watch(original: Callable[..., Any]) -> Callable[..., Any]:
    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if interpreter.running.variant:
            return _interpret(self, args, kwargs)
        launches = self.py_func.__name__ == "call_kernel" and dpex.owns(self)
        kernel = args[0] if launches else self
        if not choice.due(kernel, args, kwargs) or _is_numbas_own(kernel):
            return original(self, *args, **kwargs)
        subject = Subject(kernel, args[2:], {}, args[1]) if launches else Subject(self, args, kwargs, None)
        host = "numba-dpex" if dpex.owns(kernel) else "numba"
        return sampling.checked(
            identity(kernel.py_func, host), subject, lambda: original(self, *args, **kwargs)
        )

    def _interpret(self: Any, args: Any, kwargs: Any) -> Any:
        if _is_numbas_own(self):
            return original(self, *args, **kwargs)
        return _as_declared(self, _interpreted(self.py_func, interpreter.running.variant), args, kwargs)

    return call


@lru_cache(256)
def _interpreted(function: Any, variant: judge.Variant) -> Any:
    return interpreter.interpreted(function)


def _is_numbas_own(dispatcher: Any) -> bool:
    """Typed lists and dictionaries are made of jitted functions."""
    return str(dispatcher.py_func.__module__).startswith(("numba.", "numba_dpex."))


def identity(function: Any, host: str = "numba") -> records.Identity:
    name = f"{function.__module__}.{function.__qualname__}"
    return records.Identity(host, name, function.__code__.co_filename, function.__code__.co_firstlineno)


def _as_declared(dispatcher: Any, function: Any, args: Sequence[Any], kwargs: Any) -> Any:
    """Call the function, with the conversions of numbers that a single declared signature asks for."""
    if dispatcher._can_compile or len(dispatcher.overloads) != 1 or kwargs:
        return function(*args, **kwargs)
    (declared,) = dispatcher.nopython_signatures
    return _converted(function(*map(_converted, args, declared.args)), declared.return_type)


def _converted(value: Any, typ: Any) -> Any:
    if typ == types.void:
        return None
    if isinstance(typ, types.Number | types.Boolean) and isinstance(value, int | float | complex | np.number):
        return np.asarray(value).astype(typ.name)[()]
    return value


def _is_object_mode(dispatcher: Any) -> bool:
    return bool(getattr(dispatcher, "targetoptions", {}).get("forceobj"))


@dataclass
class Subject:
    dispatcher: Any
    args: Sequence[Any]
    kwargs: dict[str, Any]
    space: Any
    """The index space of a numba-dpex kernel's launch."""

    def _named(self) -> dict[str, Any]:
        signature = inspect.signature(self.dispatcher.py_func)
        item = [None] * (self.space is not None and len(signature.parameters) > len(self.args))
        bound = signature.bind(*item, *self.args, **self.kwargs)
        bound.apply_defaults()
        named: dict[str, Any] = {}
        for name, value in list(bound.arguments.items())[len(item) :]:
            starred = signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL
            named |= {f"{name}[{at}]": one for at, one in enumerate(value)} if starred else {name: value}
        return dpex.on_host(named, verify.budget().megabytes) if dpex.owns(self.dispatcher) else named

    def before(self) -> judge.Call:
        function, named = self.dispatcher.py_func, self._named()
        if _is_object_mode(self.dispatcher):
            raise Unchecked("it runs in object mode")
        self.survey = survey = interpreter.survey(function, named.values())
        self.is_generator = inspect.isgeneratorfunction(function)
        if self.is_generator and "print" in survey.names:
            raise Unchecked("it is a generator that prints, which must not happen twice")
        everyone = [self.dispatcher, *survey.dispatchers]
        excuses = []
        if _frozen.setdefault(self.dispatcher, survey.constants) != survey.constants:
            excuses.append("Numba freezes globals when it compiles, and one has changed since")
        if any(getattr(each, "locals", None) for each in everyone):
            excuses.append("`locals=` gives variables types that the interpreter does not")
        return judge.Call(
            copies.duplicate(named, verify.budget().megabytes),
            self._reference,
            survey.doubts,
            excuses,
            fastmath=any(getattr(each, "targetoptions", {}).get("fastmath") for each in everyone),
            single=bool(survey.names & {"float32", "complex64"})
            or any("float32" in str(getattr(each, "locals", "")) for each in everyone),
        )

    def _reference(self, arguments: Sequence[Any], variant: judge.Variant) -> Any:
        interpreter.running.variant = variant
        _interpreted.cache_clear()  # a copy holds the globals as they were
        function = interpreter.interpreted(self.dispatcher.py_func)
        if self.space is not None:
            return dpex.simulate(function, self.space, arguments)
        result = _as_declared(self.dispatcher, function, arguments, {})
        return first_items(result) if self.is_generator else result

    def after(self, result: Any) -> judge.Leaves:
        if self.is_generator:
            # The program's generator is not ours to advance, so a second one runs on copies.
            named = copies.duplicate(self._named(), verify.budget().megabytes)
            given = pickle.loads(reproducer.dumps({"function": None, "arguments": named}))["arguments"]
            return judge.observed(first_items(self.dispatcher(*given.values())), given)
        if result is not None and not judge.leaves(result, "") and not hasattr(result, "__len__"):
            raise Unchecked(f"its result, a {type(result).__name__}, cannot be compared")
        return judge.observed(result, self._named())

    def recipe(self) -> tuple[str, dict[str, Any]]:
        dispatcher = self.dispatcher
        callees = [identity(interpreter.python_of(each)).kernel for each in self.survey.dispatchers]
        common = {
            "function": dispatcher.py_func,
            "callees": callees,
            "sources": interpreter.sources(dispatcher.py_func, self.survey),
        }
        if dpex.owns(dispatcher):
            return "with_dpex", {**common, "space": dpex.extents(self.space)}
        signatures = None if dispatcher._can_compile else dispatcher.nopython_signatures
        options = {**dispatcher.targetoptions, "locals": dict(dispatcher.locals)}
        return "with_numba", {**common, "decorator": "jit", "declared": [signatures], "options": options}
