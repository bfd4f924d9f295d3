"""A digest of what a compiled function has frozen from outside itself: constants and the code of helpers.

A start from a warm cache runs this, so it imports no other part of kshim.
"""

import dis
import os
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"numba", "numpy", "kshim", *sys.stdlib_module_names}
_CONSTANTS = (int, float, complex, str, bytes, slice, range, np.generic, np.dtype, type(None))


def digest(function: FunctionType) -> str:
    """It is "" if the function uses nothing but NumPy, Numba and the standard library."""
    facts = list(_of_globals(function, {id(function)}))
    return sha256(repr(facts).encode()).hexdigest() if facts else ""


@cache
def _names(code: CodeType) -> list[list[str]]:
    """Each global that the code or an inner function loads, with the attributes that it then takes."""
    chains: list[list[str]] = []
    is_open = False
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            chains.append([step.argval])
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and is_open:
            chains[-1].append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            is_open = False
        is_open = is_open or step.opname == "LOAD_GLOBAL"
    return chains + [
        chain for inner in code.co_consts if isinstance(inner, CodeType) for chain in _names(inner)
    ]


def _is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


def _of_globals(function: FunctionType, seen: set[int]) -> Iterator[Any]:
    for name, *attributes in _names(function.__code__):
        if name in function.__globals__:
            value = function.__globals__[name]
            while attributes and isinstance(value, ModuleType) and not _is_library(value.__name__):
                value = getattr(value, attributes.pop(0), None)
            yield from _of_value(value, seen)


def _of_value(value: Any, seen: set[int]) -> Iterator[Any]:
    if isinstance(value, Enum):
        yield from _of_value(value.value, seen)
    elif isinstance(value, _CONSTANTS):
        yield type(value).__name__, value.tobytes() if isinstance(value, np.generic) else repr(value)
    elif isinstance(value, np.ndarray):
        yield str(value.dtype), value.shape, sha256(value.tobytes()).hexdigest()
    elif isinstance(value, tuple):
        yield [list(_of_value(item, seen)) for item in value]
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, list(_of_value(value.co_consts, seen))
    elif id(value) not in seen and not isinstance(value, ModuleType):
        seen.add(id(value))
        yield from _of_object(value, seen)


def _of_object(value: Any, seen: set[int]) -> Iterator[Any]:
    # Numba's functions, ufuncs and intrinsics all keep the Python function that they were made from.
    wrapped = getattr(value, "__wrapped__", None) if _is_library(type(value).__module__) else None
    if isinstance(value, type) and (hasattr(value, "class_type") or not _is_library(value.__module__)):
        yield getattr(value, "_fields", ())
        methods = getattr(getattr(value, "class_type", None), "jit_methods", {})
        members = value.__members__ if issubclass(value, Enum) else methods
        yield from _of_value(tuple(members.items()), seen)
    elif isinstance(wrapped, FunctionType) and not _is_library(wrapped.__module__):
        options = getattr(value, "targetoptions", {})
        yield sorted((key, sorted(v) if isinstance(v, set) else repr(v)) for key, v in options.items())
        yield from _of_function(wrapped, seen)
    elif isinstance(value, FunctionType) and not _is_library(value.__module__):
        # What is compiled for a plain function may be an overload, which is usually in the same file.
        path = value.__code__.co_filename
        yield _file_digest(path, os.stat(path).st_mtime_ns) if os.path.isfile(path) else ""
        yield from _of_function(value, seen)
    elif isinstance(value, type | np.ufunc) or (callable(value) and hasattr(value, "__name__")):
        yield value.__name__
    elif type(value).__module__.startswith("numba.core.types"):
        yield str(value)


def _of_function(function: FunctionType, seen: set[int]) -> Iterator[Any]:
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _of_value((function.__code__, function.__defaults__, cells), seen)
    yield from _of_globals(function, seen)


@cache
def _file_digest(path: str, modified: int) -> str:
    with open(path, "rb") as file:
        return sha256(file.read()).hexdigest()
