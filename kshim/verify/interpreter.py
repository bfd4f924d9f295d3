"""Interpret a kernel's Python and its callees, and say what may keep that from being a reference."""

import linecache
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from kshim.verify.copies import Unchecked
from kshim.verify.judge import Variant

TRUSTED = ("numpy", "numba", "numba_dpex", "dpnp", "scipy", "math", "cmath", "operator", "heapq", "builtins")
_RANDOM = "it draws random numbers"
_DOUBTS = {
    "get_thread_id": "its results depend on which thread runs an iteration",
    **dict.fromkeys(
        ("argsort", "argpartition", "partition", "set"), "the order of equal items is not defined"
    ),
    **dict.fromkeys(
        ("eig", "eigh", "eigvals", "svd", "qr", "roots"), "signs and order of factors are not defined"
    ),
}


class _Running(threading.local):
    variant: Variant | None = None
    """Set in the thread that runs a reference, where compiled callees are interpreted too."""


running = _Running()


@dataclass
class Survey:
    """What a function and its callees refer to."""

    names: set[str] = field(default_factory=set)
    doubts: list[str] = field(default_factory=list)
    dispatchers: list[Any] = field(default_factory=list)
    constants: dict[str, int] = field(default_factory=dict)
    """A digest of each global or closure value that Numba freezes when it compiles."""


def inner_codes(code: CodeType) -> Iterator[CodeType]:
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        yield from (inner, *inner_codes(inner))


def _names(code: CodeType) -> set[str]:
    return {name for each in (code, *inner_codes(code)) for name in each.co_names}


def _package(value: Any) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return str(name).partition(".")[0]


def python_of(kernel: Any) -> Any:
    """The Python function behind a dispatcher, a ufunc or a gufunc."""
    for owner in (kernel, getattr(kernel, "_dispatcher", None), getattr(kernel, "gufunc_builder", None)):
        if isinstance(getattr(owner, "py_func", None), FunctionType):
            return owner.py_func  # type: ignore[union-attr]
    return None


def survey(function: Any, arguments: Any = ()) -> Survey:
    """Raises `Unchecked` where running the reference would itself do harm, or cannot work."""
    found = Survey()
    visited: set[object] = set()

    def visit(name: str, value: Any, used: set[str]) -> None:
        if isinstance(value, int | float | complex | str | tuple | np.generic | np.ndarray):
            found.constants[name] = hash(value.tobytes() if isinstance(value, np.ndarray) else repr(value))
        elif isinstance(value, ModuleType):
            if value.__name__ in ("random", "numpy.random"):
                raise Unchecked(_RANDOM)
            if (id(value), id(used)) not in visited:
                visited.add((id(value), id(used)))
                for attribute in used & {*vars(value), *(["random"] if value is np else [])}:
                    visit(f"{value.__name__}.{attribute}", getattr(value, attribute), used)
        elif _package(type(getattr(value, "__self__", None))) in ("random", "_random") or isinstance(
            getattr(value, "__self__", None), np.random.RandomState
        ):
            raise Unchecked(_RANDOM)
        elif type(value).__name__ == "_Intrinsic":
            raise Unchecked(f"it calls the intrinsic {name.rpartition('.')[2]}")
        elif value is numba.objmode or _package(type(value)) in ("ctypes", "_cffi_backend"):
            raise Unchecked("it calls out of compiled code, which must not happen twice")
        elif python := python_of(value):
            found.dispatchers.append(value)
            walk(python)
        elif isinstance(value, FunctionType) and _package(value) not in TRUSTED:
            if not _is_jitable(value):
                found.doubts.append(f"{value.__name__} has a separate compiled implementation")
            walk(value)

    def walk(each: Any) -> None:
        if id(each) in visited:
            return
        visited.add(id(each))
        used = _names(each.__code__)
        kept.append(used)
        found.names |= used
        cells = zip(each.__code__.co_freevars, each.__closure__ or (), strict=True)
        scope = {name: each.__globals__[name] for name in used if name in each.__globals__}
        for name, value in {**scope, **{name: cell.cell_contents for name, cell in cells}}.items():
            visit(f"{each.__qualname__}.{name}", value, used)

    kept: list[set[str]] = []  # keeps each set's id its own
    walk(function)
    for argument in filter(python_of, arguments):
        visit("an argument", argument, set())
    found.doubts += [doubt for name, doubt in _DOUBTS.items() if name in found.names]
    return found


def sources(function: Any, found: Survey) -> dict[str, str]:
    """The text of each file that holds the function or a compiled callee. A notebook's is only in memory."""
    files = {each.__code__.co_filename for each in (function, *map(python_of, found.dispatchers))}
    return {file: "".join(linecache.getlines(file)) for file in files}


def _is_jitable(function: Any) -> bool:
    """Whether Numba compiles this very function, as with `register_jitable`, and not an overload of it."""
    try:
        templates = numba.core.registry.cpu_target.typing_context.resolve_value_type(function).templates
    except Exception:
        return False
    return all(getattr(getattr(t, "_overload_func", None), "__name__", "") == "ov_wrap" for t in templates)


def interpreted(function: Any) -> Any:
    """A copy of the function that prints nothing, and follows the running variant."""
    scope = dict(function.__globals__, print=lambda *args: None)
    scope |= {name: _substitute(scope[name]) for name in _names(function.__code__) if name in scope}
    cells = tuple(CellType(_substitute(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def unwritten(array: Any) -> Any:
    """Fill new memory in the variant's way, so that two runs show which elements are never written."""
    fill = running.variant.fill if running.variant else 0
    array[...] = np.asarray(fill).astype(array.dtype)
    return array


def _prange(*bounds: int) -> range:
    return range(*bounds)[:: -1 if running.variant and running.variant.backwards else 1]


def _substitute(value: Any) -> Any:
    if value is np.empty or value is np.empty_like:
        return lambda *args, **kwargs: unwritten(value(*map(_numpy_type, args), **_numpy_types(kwargs)))
    if value is numba.prange:
        return _prange
    if value is sys.modules.get("dpnp", _substitute):
        return _Module(np)
    if value is np or value is numba:
        return _Module(value)
    if isinstance(value, FunctionType) and _package(value) not in (*TRUSTED, "kshim"):
        return lambda *args, **kwargs: interpreted(value)(*args, **kwargs)
    return _numpy_type(value)


def _numpy_type(value: Any) -> Any:
    """Compiled code takes Numba's types where NumPy wants its own."""
    is_type = isinstance(value, numba.types.Number | numba.types.Boolean)
    return np.dtype(value.name).type if is_type else value


def _numpy_types(keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: _numpy_type(value) for name, value in keywords.items()}


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = _substitute(getattr(self._module, name))
        return value
