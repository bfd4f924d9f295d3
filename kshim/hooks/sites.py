"""Put wrappers round one attribute of a host, in a declared order, and exchange them in a single step.

The host sees one function of kshim's, which stays in place while its wrappers change. So a call in another
thread never finds the bare original, and a library that has wrapped it since follows every change.
"""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce, wraps
from types import FunctionType
from typing import Any

from kshim.core import contract
from kshim.core.cures import Pass, Patch

_INHERITED = object()


@dataclass(frozen=True)
class Wrapper:
    """Only a rule's wrapper is under the contract.

    A patch with a lower `position` is nearer to the host's own code. Passes lie outside all patches, and one
    with a lower position runs sooner.
    """

    patch: Patch | Pass
    position: int
    rule: str | None = None
    condition: contract.Condition | None = None


def locate(target: str) -> tuple[Any, str]:
    """The object that holds a target, and the attribute's name. The module must have been imported."""
    module, _, path = target.partition(":")
    *owners, name = path.split(".")
    return reduce(getattr, owners, sys.modules[module]), name


def function_in(attribute: Any) -> Any:
    """The function within a static method, a class method or a property."""
    if isinstance(attribute, property):
        return attribute.fget
    return attribute.__func__ if isinstance(attribute, staticmethod | classmethod) else attribute


class _Unguarded(contract.Layer):
    """The top of a site, where that is a hook's own wrapper, or nothing at all."""

    def __init__(self, function: Any) -> None:
        self.rule, self.cured, self.condition, self.returns = "", function, None, 0

    def lets_pass(self, error: Exception) -> bool:
        return True


class Site:
    def __init__(self, owner: Any, name: str) -> None:
        self._owner, self._name = owner, name
        self._found = inspect.getattr_static(owner, name)
        self._own = vars(owner).get(name, _INHERITED)
        self._installed: Any = None
        self.original = function_in(self._found)
        self._top: list[contract.Layer] = [_Unguarded(self.original)]
        self._entry = self._function(self._top)
        self.wrappers: list[Wrapper] = []

    def check(self, patch: Patch | Pass) -> None:
        if patch.params is not None:
            params = tuple(inspect.signature(self.original).parameters)
            if params[: len(patch.params)] != patch.params:
                raise TypeError(f"it takes {params}, and kshim expects {patch.params}")

    def use(self, wrappers: list[Wrapper]) -> None:
        """Make these the site's wrappers. If one cannot be made, the earlier ones stay."""
        top: contract.Layer = _Unguarded(self.original)
        ordered = sorted(wrappers, key=lambda wrapper: wrapper.position)
        for wrapper in ordered:
            if isinstance(wrapper.patch, Patch):
                below, wrap = self._callable(top), self._on_functions(wrapper.patch.wrap)
                if wrapper.rule:
                    top = contract.Layer(wrapper.rule, wrap, below, wrapper.condition)
                else:
                    top = _Unguarded(wrap(below))
        if steps := [(str(w.rule), w.patch, w.condition) for w in ordered if isinstance(w.patch, Pass)]:
            from kshim.hooks.numba_passes import with_steps

            top = _Unguarded(with_steps(self._callable(top), steps))
        self._top[0], self.wrappers = top, wrappers
        if top.cured is self.original:
            self._restore()
        elif not isinstance(top.cured, FunctionType):
            self._install(top.cured)
        elif function_in(self._installed) is not self._entry:
            self._install(self._entry)

    @property
    def in_use(self) -> bool:
        """Whether it has wrappers, or another library's wrapper may still call it."""
        return bool(self.wrappers) or self._installed is not None

    def _function(self, top: list[contract.Layer]) -> Any:
        function = contract.entry(top)
        is_function = isinstance(self.original, FunctionType | partial)
        return wraps(self.original)(function) if is_function else function

    def _callable(self, layer: contract.Layer) -> Any:
        is_wrapper = layer.cured is not self.original and isinstance(layer.cured, FunctionType)
        return self._function([layer]) if is_wrapper else layer.cured

    def _on_functions(self, wrap: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """The patch of a property takes and gives a property."""
        found = self._found
        return (lambda getter: wrap(found.getter(getter)).fget) if isinstance(found, property) else wrap

    def _install(self, replacement: Any) -> None:
        if isinstance(self._found, property):
            replacement = self._found.getter(replacement)
        elif isinstance(self._found, staticmethod | classmethod):
            replacement = type(self._found)(replacement)
        setattr(self._owner, self._name, replacement)
        self._installed = replacement

    def _restore(self) -> None:
        # If another library has wrapped it since, putting the original back would remove their wrapper.
        if self._installed is None or vars(self._owner).get(self._name) is not self._installed:
            return
        if self._own is _INHERITED:
            delattr(self._owner, self._name)
        else:
            setattr(self._owner, self._name, self._own)
        self._installed = None
