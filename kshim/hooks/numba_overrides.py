"""Hand the functions of Numba's library to the rules that have an `Override` for them.

This acts where a function is implemented, so it makes no difference how a program reaches it: by an alias, as
a method, with keywords or `*args`, from an overload that is inlined, or from another library function. A
rule's module is imported when one of its functions is first compiled.

All these rules share four wrappers of Numba. What each rule patches is its entry in `switches`, which puts
its work under the settings and the contract like that of any other patch.
"""

import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba.core import types, typing
from numba.core.cpu import CPUContext
from numba.core.errors import NumbaPendingDeprecationWarning
from numba.core.imputils import lower_cast
from numba.core.typing.templates import AbstractTemplate

from kshim.core import journal
from kshim.core.contract import Function
from kshim.core.cures import Override, Patch, name_of
from kshim.ir.numba.callees import op_of
from kshim.rules import catalog
from kshim.rules.catalog import RULES
from kshim.rules.numba.support import error_exits
from kshim.rules.numba.support.lowerings import Call, Emit, plain_type
from kshim.rules.wrapping import around

Found = tuple[Any, Any]
"""What Numba's `_get_impl` returns: a dispatcher, or None, and the argument types."""


def _switched_off(work: Callable[[], Any]) -> None:
    return None


switches = SimpleNamespace(**{rule: _switched_off for rule, entry in RULES.items() if entry.functions})
"""For each rule, a function that does the work that it is given only while the rule is on."""


def switch(rule: str) -> Patch:
    """The patch that turns a rule's overrides on."""
    return Patch(f"{__name__}:switches.{rule}", None, lambda _: lambda work: work())


def _under(rule: str, work: Callable[[], Any]) -> Any:
    """What a rule's work returns, or None if the rule is off."""
    if _being_compiled:
        _being_compiled[-1].made_under[rule] = _is_on(rule)
    return getattr(switches, rule)(work)


@cache
def _choosers(rule: str, stage: str) -> dict[Any, Callable[..., Any]]:
    cures = catalog.cures(rule, "numba")
    return {
        each.function: each.choose for each in cures if isinstance(each, Override) and each.stage == stage
    }


def _rules_of(function: object) -> list[str]:
    """The rules that bear on the functions of this one's name."""
    return _rules_by_function().get(name_of(function), [])


def _is_on(rule: str) -> bool:
    return bool(getattr(switches, rule)(lambda: True))


@dataclass(frozen=True)
class _Function:
    """Compiled code can call this."""

    _numba_type_: Any
    py_func: Any


@dataclass
class _Overload:
    """What is known about one of Numba's `@overload` templates."""

    function: Any
    rules: list[str]
    made_under: dict[str, bool] = field(default_factory=dict)
    """The rules that bear on its compiled implementations, also through callees, and whether each was on."""
    cured: dict[tuple[str, str], dict[Any, Found]] = field(default_factory=dict)
    """The implementations of each rule and stage."""
    retired: list[Any] = field(default_factory=list)

    def chooser(self, rule: str, stage: str) -> Callable[..., Any] | None:
        choosers = _choosers(rule, stage)
        return choosers.get(self.function) or choosers.get(self.function.__name__)

    def forget_if_rules_changed(self, numbas_cache: dict[Any, Found]) -> None:
        if any(_is_on(rule) != was_on for rule, was_on in self.made_under.items()):
            # A compilation that is under way may still link to these, so they must stay alive.
            self.retired += [dict(numbas_cache), self.cured]
            numbas_cache.clear()
            self.made_under, self.cured = {}, {}


_overloads: dict[type, _Overload] = {}
_being_compiled: list[_Overload] = []
"""From caller to callee. Numba's compiler lock guards both."""


def is_under_a_rule() -> bool:
    """Whether Numba is compiling an overload on which a rule bears, or a function that this calls."""
    return any(any(each.made_under.values()) for each in _being_compiled)


def _overloading(self: Any, args: Any, kws: Any, *, original: Function) -> Found:
    overload = _overloads.get(type(self)) or _overloads.setdefault(type(self), _described(self))
    if overload.made_under:
        overload.forget_if_rules_changed(self._impl_cache)
    _being_compiled.append(overload)
    try:
        compile_with = partial(_compiled, original, self, args, kws)
        replacements = (_under(r, partial(_replaced, r, overload, compile_with)) for r in overload.rules)
        found = next(filter(None, replacements), None) or original(self, args, kws)
        for rule in overload.rules if found[0] is not None else ():
            found = _under(rule, partial(_cured, rule, overload, found, compile_with)) or found
        return found
    finally:
        _being_compiled.pop()
        if _being_compiled:
            _being_compiled[-1].made_under.update(overload.made_under)


def _replaced(rule: str, overload: _Overload, compile_with: Callable[..., Found]) -> Found | None:
    for stage in ("replacement", "shortcut"):
        if chooser := overload.chooser(rule, stage):
            found = compile_with(chooser, overload.cured.setdefault((rule, stage), {}))
            if found[0] is not None:
                if stage == "replacement":
                    journal.fired(rule, overload.function.__name__)
                return found
    return None


def _cured(rule: str, overload: _Overload, own: Found, compile_with: Callable[..., Found]) -> Found:
    if not (chooser := overload.chooser(rule, "overload")):
        return own
    found = compile_with(partial(_asked, chooser, own[0]), overload.cured.setdefault((rule, "overload"), {}))
    if found[0] is None:
        return own
    journal.fired(rule, overload.function.__name__)
    return found


def _asked(chooser: Callable[..., Any], dispatcher: Any, /, *args: Any, **kws: Any) -> Any:
    """Code that holds a dispatcher holds its address. Unless LLVM removes that, the code cannot be cached."""
    kind = types.Dispatcher(dispatcher)

    class Own(AbstractTemplate):  # type: ignore[misc]
        key = dispatcher.py_func
        is_wrapped_by_a_cure = True

        def generic(self, args: Any, kws: Any) -> Any:
            return kind.get_call_type(self.context, _as_compiled(dispatcher, args), kws)

        def get_impl_key(self, sig: Any) -> Any:
            return kind.get_overload(sig)

    return chooser(_Function(types.Function(Own), dispatcher.py_func), *args, **kws)


def _releasing(self: Any, inst: Any, *, original: Function) -> None:
    """A cure holds its arguments across its call of Numba's function. They would leak if that raised."""
    since = len(self.function.blocks)
    original(self, inst)
    if self.fndesc.modname.startswith("kshim.") and op_of(inst) == "call":
        templates = getattr(self.typeof(inst.value.func.name), "templates", ())
        if any(hasattr(each, "is_wrapped_by_a_cure") for each in templates):
            error_exits.release_variables(self, inst, since)


def _as_compiled(dispatcher: Any, given: tuple[Any, ...]) -> tuple[Any, ...]:
    """A cure passes None for an argument that the program left out. That needs no second compilation."""
    for known in dispatcher.signatures:
        if given == tuple(types.none if each == types.Omitted(None) else each for each in known):
            return tuple(known)
    return given


@lower_cast(types.NoneType, types.Omitted)
def _left_out(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    return context.get_constant_null(wanted)


def _compiled(
    get_impl: Callable[..., Found], template: Any, args: Any, kws: Any, choose: Any, known: dict[Any, Found]
) -> Found:
    """Let Numba compile what a chooser returns, with the options of the overload that it stands in for."""
    stand_in = copy(template)
    stand_in._overload_func, stand_in._impl_cache, stand_in._strict = choose, known, False
    with warnings.catch_warnings():
        # Numba has said of its own implementation that it takes a reflected list or set.
        warnings.simplefilter("ignore", NumbaPendingDeprecationWarning)
        return get_impl(stand_in, args, kws)


@cache
def _rules_by_function() -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for rule, entry in RULES.items():
        for name in entry.functions:
            rules.setdefault(name, []).append(rule)
    return rules


def _described(template: Any) -> _Overload:
    function, implementation = type(template).key, template._overload_func
    # A program's own overload of a library function is the program's business.
    if not (getattr(implementation, "__module__", None) or "").startswith("numba."):
        return _Overload(function, [])
    if function is implementation:
        function = function_of_method(template.context, implementation)
    return _Overload(function, _rules_of(function))


def function_of_method(context: Any, implementation: Any) -> Any:
    """Numba files a method under its implementation. That of an array often serves a NumPy function too."""
    for name in _rules_by_function().keys() & vars(np.ndarray).keys() & vars(np).keys():
        templates = getattr(context._lookup_global(getattr(np, name)), "templates", ())
        if any(getattr(each, "_overload_func", None) is implementation for each in templates):
            return getattr(np, name)
    return implementation


def _chosen(rule: str, stage: str, key: Any, *given: Any) -> Any:
    chooser = _choosers(rule, stage).get(key)
    return chooser and chooser(*given)


def _lowering(self: Any, fn: Any, sig: Any, *args: Any, original: Function, **kwargs: Any) -> Any:
    key = fn.typing_key if isinstance(fn, types.Function | types.BoundFunction) else fn
    rules = _rules_of(key)
    # Numba calls itself once more, with a further argument, if it has to load its registries first.
    for rule in rules if rules and isinstance(self, CPUContext) and not args and not kwargs else ():
        signature = sig.as_function()
        if emit := _under(rule, partial(_chosen, rule, "lowering", key, signature)):
            find_own = partial(original, self, fn)
            return partial(
                _emitted, rule, key, emit, partial(Call, self, signature=signature, find_own=find_own)
            )
    return original(self, fn, sig, *args, **kwargs)


def _emitted(rule: str, key: Any, emit: Emit, call: Any, builder: Any, args: Any, loc: Any = None) -> Any:
    journal.fired(rule, name_of(key))
    return _under(rule, partial(emit, call(builder=builder, args=args)))


def _typing(self: Any, context: Any, args: Any, kws: Any, *, original: Function) -> Any:
    found = original(self, context, args, kws)
    rules = _rules_of(self.typing_key)
    # Other targets have a subclass, and lower their calls in their own way.
    for rule in rules if rules and found and type(context) is typing.Context and not kws else ():
        choose = partial(_chosen, rule, "typing", self.typing_key, found, *map(plain_type, args))
        if signature := _under(rule, choose):
            self._impl_keys[signature.args] = self._impl_keys[found.args]
            return signature
    return found


SEAMS = (
    around("numba.core.typing.templates:_OverloadFunctionTemplate._get_impl", _overloading),
    around("numba.core.base:BaseContext.get_function", _lowering),
    around("numba.core.types.functions:BaseFunction.get_call_type", _typing),
    around("numba.core.lowering:Lower.lower_inst", _releasing),
)
