"""Find the source of the functions that implement a name of Numba's library, for their fingerprints."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba.typed.typeddict  # what is registered must not depend on what the program has imported
import numba.typed.typedlist
from numba.core.registry import cpu_target
from numba.core.typing.templates import builtin_registry

from kshim.core.cures import name_of
from kshim.ir.numba.dependencies import global_names

_PACKAGES = ("cpython", "misc", "np", "typed")
_ROOT = Path(numba.__file__).parent


def sources_of(name: str) -> list[str]:
    """The lines of each overload and lowering of the name, and of the helpers beside them."""
    found = _implementations().get(name, set())
    texts = {text for function in found for text in _with_helpers(function)}
    return "\n".join(sorted(texts or _inner_functions(name))).splitlines()


@cache
def _implementations() -> dict[str, set[FunctionType]]:
    found: dict[str, set[FunctionType]] = {}
    for name, function in _registered():
        module = str(function.__module__) if isinstance(function, FunctionType) else ""
        # Each ufunc that a program makes registers more functions.
        if module.startswith(tuple(f"numba.{each}." for each in _PACKAGES)) and ".ufunc." not in module:
            found.setdefault(name, set()).add(function)
    return found


def _registered() -> Iterator[tuple[str, Any]]:
    cpu_target.target_context.refresh()
    for template in (*builtin_registry.functions, *builtin_registry.attributes):
        name = getattr(template, "_attr", None) or name_of(getattr(template, "key", None))
        # The key of a `register_jitable` function is its implementation.
        yield from ((name, getattr(template, each, None)) for each in ("_overload_func", "key"))
    for key, selector in cpu_target.target_context._defns.items():
        yield from ((name_of(key), function) for _, function in selector.versions)


def _with_helpers(function: FunctionType) -> Iterator[str]:
    """Many lowerings are closures that one factory makes from a helper."""
    code = inspect.unwrap(function).__code__
    named = map(function.__globals__.get, global_names(code))
    helpers = (inspect.unwrap(each).__code__ for each in named if isinstance(each, FunctionType))
    texts = (inspect.getsource(each) for each in helpers if each.co_filename == code.co_filename)
    # A helper that is defined under an `if` differs between Pythons.
    yield from (inspect.getsource(code), *(text for text in texts if not text[0].isspace()))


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
