"""Find the source of the functions that implement a name of Numba's library, for their fingerprints."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numba
from numba.core.registry import cpu_target
from numba.core.typing.templates import builtin_registry

from kshim.core.cures import name_of

_PACKAGES = ("cpython", "misc", "np", "typed")
_ROOT = Path(numba.__file__).parent


def sources_of(name: str) -> list[str]:
    """The lines of each overload and lowering of the name, and of the helpers beside them."""
    found = _implementations().get(name, set())
    texts = {inspect.getsource(code) for function in found for code in _with_helpers(function)}
    return "\n".join(sorted(texts or _inner_functions(name))).splitlines()


@cache
def _implementations() -> dict[str, set[FunctionType]]:
    found: dict[str, set[FunctionType]] = {}
    for name, function in _registered():
        is_numbas = isinstance(function, FunctionType) and str(function.__module__).startswith("numba.")
        if is_numbas and function.__module__.split(".")[1] in _PACKAGES:
            found.setdefault(name, set()).add(function)
    return found


def _registered() -> Iterator[tuple[str, Any]]:
    # What is registered must not depend on what the program has imported.
    import_module("numba.typed.typedlist"), import_module("numba.typed.typeddict")
    cpu_target.target_context.refresh()
    for template in (*builtin_registry.functions, *builtin_registry.attributes):
        name = getattr(template, "_attr", None) or name_of(getattr(template, "key", None))
        # The key of a `register_jitable` function is its implementation.
        yield from ((name, getattr(template, each, None)) for each in ("_overload_func", "key"))
    for key, selector in cpu_target.target_context._defns.items():
        yield from ((name_of(key), function) for _, function in selector.versions)


def _with_helpers(function: FunctionType) -> Iterator[CodeType]:
    """Many lowerings are closures that one factory makes from a helper."""
    code = inspect.unwrap(function).__code__
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    named = (function.__globals__.get(name) for each in (code, *inner) for name in each.co_names)
    helpers = (inspect.unwrap(each).__code__ for each in named if isinstance(each, FunctionType))
    yield from (each for each in (code, *helpers) if each.co_filename == code.co_filename)


def _inner_functions(name: str) -> set[str]:
    """For a function that Numba defines only when a program first needs it."""
    texts = (path.read_text("utf-8") for package in _PACKAGES for path in (_ROOT / package).rglob("*.py"))
    return {
        str(ast.get_source_segment(text, node))
        for text in texts
        if f"def {name}(" in text
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef) and node.name == name
    }
