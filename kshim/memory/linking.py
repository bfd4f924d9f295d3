"""Let one of Numba's code libraries call another's functions without compiling them again.

Numba links a copy of every callee into each caller, then optimises and compiles it anew. Within one process
that is not needed, since the JIT finds a function by its name. A copy is needed only by what may outlive
the process: a cache file, or a caller that may itself be cached or compiled ahead of time.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

_loaded: dict[str, tuple[Any, Any]] = {}
"""Libraries that a process needs only once, by name, each with its serialised form."""
_uses: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def link_for_callers(library: Any, others: Sequence[Any]) -> None:
    """Have the library's callers, and not the library itself, get a copy of what it uses from `others`."""
    own = library._get_module_for_linking

    @cache
    def with_others() -> Any:
        module = own().clone()
        for other in others:
            module.link_in(other._get_module_for_linking(), preserve=True)
        return module

    library._get_module_for_linking = with_others


def shared(name: str) -> Any:
    """The library of this name, or None if it has been neither made nor loaded from a cache file."""
    return _loaded[name][0] if name in _loaded else None


def share(library: Any) -> None:
    _loaded[library.name] = library, library.serialize_using_object_code()


def use_shared(library: Any, name: str) -> None:
    """Let a library call a shared one, whose machine code then goes into its cache file as it is."""
    if _uses.get(library) == name:
        return
    _uses[library], serialize = name, library.serialize_using_object_code
    link_for_callers(library, [shared(name)])

    def serialize_with_shared() -> tuple[Any, ...]:
        own_name, *rest = serialize()
        return (_AfterLoading(_loaded[name][1], own_name), *rest)

    library.serialize_using_object_code = serialize_with_shared


class _AfterLoading:
    """Unpickles as `value`, once a shared library has been loaded."""

    def __init__(self, serialised: Any, value: Any) -> None:
        self._arguments = serialised, value

    def __reduce__(self) -> tuple[Any, ...]:
        return load, self._arguments


def load(serialised: Any, value: Any) -> Any:
    from numba.core.registry import cpu_target

    name = serialised[0]
    if name not in _loaded:
        _loaded[name] = cpu_target.target_context.codegen().unserialize_library(serialised), serialised
    return value
