"""A digest of what a compiled function has frozen from outside itself: constants and the code of helpers.

A start from a warm cache runs this, so it imports none of the analyses.
"""

import inspect
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum
from functools import cache
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numba.core.typing.templates import builtin_registry

from kshim.ir.numba.frozen import Nones, frozen_globals, is_library

_IDENTITY = re.compile(r"(0x|#)[0-9a-f]{6,}")
"""The name of a jitclass's type, for one, holds an address."""
_LARGEST_FROZEN = 10**6
"""Numba compiles the address of a larger array, and so cannot cache a function that reads it."""
_CONSTANTS = (int, float, complex, str, bytes, slice, range, np.dtype, type(None))


class _Calls(NamedTuple):
    """What holds for all the signatures that a function was compiled for."""

    nones: Nones = frozenset()
    given: frozenset[str] = frozenset()
    """The parameters whose defaults are never taken."""


class _Walk(set[int]):
    """The `id` of each object that has been met."""

    def __init__(self, is_exact: bool, calls: dict[str, _Calls] | None = None, notes: bool = False) -> None:
        self.is_exact = is_exact
        """Whether to read the source, which takes long, and leave out code that Numba does not compile."""
        self.calls = calls or {}
        self.notes = notes
        """Whether to fill in `calls` from the helpers, which have no signatures yet in a warm start."""

    def calls_of(self, function: FunctionType) -> _Calls:
        return self.calls.get(_name(function), _Calls())


def digests(function: FunctionType) -> tuple[str, str] | None:
    """A quick one and an exact one. None if the function uses only NumPy, Numba and the standard library."""
    quick = _digest(function, _Walk(is_exact=False))
    return (quick, _digest(function, _Walk(is_exact=True))) if quick else None


def as_compiled(function: FunctionType, signatures: Sequence[Any]) -> tuple[str, dict[str, _Calls]]:
    """A third digest, which leaves out what the types of the arguments rule out, and what it took of them."""
    seen = _Walk(is_exact=True, calls={_name(function): _calls(function, signatures)}, notes=True)
    _digest(function, seen)
    return _digest(function, _Walk(is_exact=True, calls=seen.calls)), seen.calls


def matches(function: FunctionType, saved: tuple[str, str, str, dict[str, _Calls]]) -> bool:
    *known, calls = saved
    walks = _Walk(is_exact=False), _Walk(is_exact=True), _Walk(is_exact=True, calls=calls)
    return any(_digest(function, seen) == digest for seen, digest in zip(walks, known, strict=True))


def _name(function: FunctionType) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def _calls(function: FunctionType, signatures: Sequence[Any]) -> _Calls:
    nones, given = set(), set()
    names = inspect.signature(function, follow_wrapped=False).parameters
    for name, kinds in zip(names, zip(*signatures, strict=False), strict=False):
        if len(answers := set(map(_is_none, kinds))) == 1 and None not in answers:
            nones.add((name, True in answers))
        if not any(isinstance(kind, types.Omitted) for kind in kinds):
            given.add(name)
    return _Calls(frozenset(nones), frozenset(given))


def _is_none(kind: Any) -> bool | None:
    if isinstance(kind, types.Omitted):
        return kind.value is None
    return None if isinstance(kind, types.Optional) else isinstance(kind, types.NoneType)


def _digest(function: FunctionType, seen: _Walk) -> str:
    seen.add(id(function))
    facts = list(_of_globals(function, seen))
    return sha256(repr(facts).encode()).hexdigest() if facts else ""


def _all_names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_all_names(c) for c in code.co_consts if isinstance(c, CodeType)))


def _of_globals(function: FunctionType, seen: _Walk) -> Iterator[Any]:
    names = _all_names(function.__code__)
    for value in frozen_globals(function, seen.is_exact, seen.calls_of(function).nones):
        yield from _of_value(_opened(value, names), seen)
    for template in builtin_registry.attributes:
        overload = getattr(template, "_overload_func", None)
        if overload and getattr(template, "_attr", None) in names and not is_library(overload.__module__):
            yield from _of_value(overload, seen)


def _opened(value: Any, names: set[str]) -> Any:
    """A module that is kept in a variable stands for those of its attributes that the function names."""
    if isinstance(value, ModuleType) and not is_library(value.__name__):
        return tuple(vars(value)[name] for name in sorted(names & vars(value).keys()))
    return value


def _of_value(value: Any, seen: _Walk) -> Iterator[Any]:
    if isinstance(value, Enum):
        yield from _of_value(value.value, seen)
    elif isinstance(value, np.ndarray | np.generic):
        yield str(value.dtype), value.shape, value.nbytes <= _LARGEST_FROZEN and _contents(value)
    elif isinstance(value, _CONSTANTS):
        yield type(value).__name__, repr(value)
    elif isinstance(value, tuple):
        yield getattr(value, "_fields", ()), [list(_of_value(item, seen)) for item in value]
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, list(_of_value(value.co_consts, seen))
    elif id(value) not in seen and not isinstance(value, ModuleType):
        seen.add(id(value))
        yield from _of_object(value, seen)


def _contents(array: Any) -> Any:
    """Not the padding of records, nor the addresses of objects, which differ in each process."""
    if array.dtype.names:
        return [_contents(array[name]) for name in array.dtype.names]
    return None if array.dtype.hasobject else sha256(array.tobytes()).hexdigest()


def _of_object(value: Any, seen: _Walk) -> Iterator[Any]:
    # Numba's functions, ufuncs, intrinsics and stencils all keep the Python function behind them.
    wrapped = None
    if is_library(type(value).__module__):
        stencil = getattr(value, "kernel_ir", None)
        wrapped = stencil.func_id.func if stencil else getattr(value, "__wrapped__", None)
    if isinstance(value, type) and (hasattr(value, "class_type") or not is_library(value.__module__)):
        yield from _of_class(value, seen)
    elif isinstance(wrapped, FunctionType) and not is_library(wrapped.__module__):
        options = {**getattr(value, "targetoptions", {}), **getattr(value, "locals", {})}
        # Numba empties an option that is a dict as it compiles, so those give no facts.
        for key, option in sorted(options.items()):
            yield key, sorted(option) if isinstance(option, set) else list(_of_value(option, seen))
        yield [] if getattr(value, "_can_compile", True) else list(map(_text, value.nopython_signatures))
        # Declared signatures do not show what a call omits, and an inlined call leaves none.
        if seen.notes and getattr(value, "_can_compile", False) and not is_inlined(value):
            calls = _calls(wrapped, value.signatures)
            # The functions that one factory makes share a name.
            if seen.calls.setdefault(_name(wrapped), calls) != calls:
                seen.calls[_name(wrapped)] = _Calls()
        yield from _of_function(wrapped, seen)
    elif isinstance(value, FunctionType) and not is_library(value.__module__):
        yield from _of_plain_function(value, seen)
    elif isinstance(value, type | np.ufunc) or (callable(value) and hasattr(value, "__name__")):
        yield value.__name__
    elif type(value).__module__.startswith("numba.core.types"):
        yield _text(value)


def _text(kind: Any) -> str:
    return _IDENTITY.sub("", str(kind))


def _of_class(value: Any, seen: _Walk) -> Iterator[Any]:
    yield getattr(value, "_fields", ())
    if issubclass(value, Enum):
        yield from _of_value(tuple(value.__members__.items()), seen)
    elif compiled := getattr(value, "class_type", None):
        yield _text(compiled.struct)
        accessors = [pair for both in compiled.jit_props.values() for pair in both.items()]
        yield from _of_value(
            (*compiled.jit_methods.items(), *compiled.jit_static_methods.items(), *accessors), seen
        )


def _templates(function: FunctionType) -> list[Any]:
    return [t for key, kind in builtin_registry.globals if key is function for t in kind.templates]


def is_inlined(function: Any) -> bool:
    """Whether Numba may read the function's globals again for each caller that it compiles."""
    if isinstance(function, FunctionType):
        return any(hasattr(t, "_inline") and not t._inline.is_never_inline for t in _templates(function))
    return bool(getattr(function, "targetoptions", {}).get("inline", "never") != "never")


def _of_plain_function(function: FunctionType, seen: _Walk) -> Iterator[Any]:
    """What is compiled for it is an overload, or a lowering that is usually in the same file."""
    path = function.__code__.co_filename
    yield _file_digest(path, os.stat(path).st_mtime_ns) if os.path.isfile(path) else ""
    overloads = tuple(getattr(t, "_overload_func", None) for t in _templates(function))
    yield from _of_value(overloads, seen)
    if not (seen.is_exact and overloads) or any(_may_choose(each, function) for each in overloads):
        yield from _of_function(function, seen)


def _may_choose(overload: Any, function: FunctionType) -> bool:
    """Whether an overload may have the function's own body compiled, as `register_jitable` does."""
    if not isinstance(overload, FunctionType) or overload.__closure__:
        return True
    return any(each is function for each in frozen_globals(overload, is_exact=True))


def _of_function(function: FunctionType, seen: _Walk) -> Iterator[Any]:
    names, cells = _all_names(function.__code__), []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the variable has no value yet
            cells.append(_opened(cell.cell_contents, names))
    code, given = function.__code__, seen.calls_of(function).given
    last_first = zip(
        code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False
    )
    defaults = tuple(value for name, value in last_first if name not in given)
    yield from _of_value((code, defaults, tuple(cells)), seen)
    yield from _of_globals(function, seen)


@cache
def _file_digest(path: str, modified: int) -> str:
    with open(path, "rb") as file:
        return sha256(file.read()).hexdigest()
