"""Helpers that give or take mislabelled arrays.

One that takes them is compiled once more, for the same types, as a function of its own that doubts those
parameters. The program's own function keeps its signatures and its code.
"""

from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core import ir
from numba.core.dispatcher import Dispatcher
from numba.stencils.stencil import StencilFunc

from kshim.ir.hints import Func, Signature, State, Type
from kshim.ir.notes import Note
from kshim.ir.numba import kinds
from kshim.ir.numba.code import walk
from kshim.ir.numba.dependencies import global_names, is_inlined, is_library

DOUBTS = Note["Doubts"]("doubts")
"""On the Python function of a helper's other version."""
_versions = Note[dict[frozenset[tuple[int, str]], Any]]("doubting")


@dataclass
class Doubts:
    claims: frozenset[tuple[int, str]]
    """What is not to be believed of the parameters."""
    is_misread: bool = False
    """Whether the helper hands them on to code that believes it."""


def doubts_of(state: State) -> Doubts | None:
    return DOUBTS.get(state.func_id.func)


def may_mislabel(function: Any, seen: set[Any]) -> bool:
    """A helper goes by the names that it uses, since it may have come from the cache."""
    if not isinstance(function, Dispatcher) or function in seen:
        return isinstance(function, StencilFunc)
    seen.add(function)
    plain = function.py_func
    names = plain.__code__.co_names
    used = [*map(plain.__globals__.get, names), *(cell.cell_contents for cell in plain.__closure__ or ())]
    return "reshape" in names or any(may_mislabel(each, seen) for each in used)


def behind(kind: Type, signature: Signature) -> Func | None:
    """The program's jitted function that a call runs, also through an `@overload`, or None."""
    caches = (getattr(template, "_impl_cache", {}) for template in getattr(kind, "templates", ()))
    found = [getattr(kind, "dispatcher", None), *(each for cache in caches for each, _ in cache.values())]
    jitted = (each for each in found if isinstance(each, Dispatcher) and signature.args in each.overloads)
    return next((each for each in jitted if kinds.package_of(each.py_func) not in ("numba", "kshim")), None)


def may_have_stale_constants(helper: Any, signature: Signature) -> bool:
    """Whether something that Numba froze in the helper may have changed, which a new version would notice."""
    plain = helper.py_func
    cells = zip(plain.__code__.co_freevars, plain.__closure__ or (), strict=True)
    now = {name: plain.__globals__[name] for name in global_names(plain.__code__) & plain.__globals__.keys()}
    now |= {name: cell.cell_contents for name, cell in cells}
    # Code from the cache has no statements, so only its libraries can be trusted.
    blocks = getattr(helper.overloads[signature.args].type_annotation, "blocks", {})
    values = (each.value for each in walk(blocks) if isinstance(each, ir.Assign))
    frozen = [each for each in values if isinstance(each, ir.Global | ir.FreeVar)]
    unseen = now.keys() - {each.name for each in frozen}
    return (
        any(now.get(each.name, each.value) is not each.value for each in frozen)
        or any(map(_can_change, now.values()))
        or not all(isinstance(now[name], ModuleType) for name in unseen)
    )


def _can_change(value: Any) -> bool:
    """Whether the same object may give other code when it is compiled again."""
    if isinstance(value, tuple):
        return any(map(_can_change, value))
    if isinstance(value, ModuleType):
        return not is_library(value.__name__)
    is_programs_function = isinstance(value, Dispatcher | FunctionType) and not is_library(value.__module__)
    return is_inlined(value) if is_programs_function else isinstance(value, np.ndarray | np.void)


def doubting(helper: Any, claims: frozenset[tuple[int, str]]) -> Any:
    """The helper's other version. It lives as long as the helper, as the helper's own code does."""
    versions = _versions.ensure(helper, dict)
    if claims not in versions:
        old = helper.py_func
        new: Any = FunctionType(old.__code__, old.__globals__, None, old.__defaults__, old.__closure__)
        # Symbols are made from the name, and cached code must not mistake one version for another.
        new.__qualname__ = ".".join([old.__qualname__, *(f"{order}{n}" for n, order in sorted(claims))])
        new.__kwdefaults__, DOUBTS[new] = old.__kwdefaults__, Doubts(claims)
        versions[claims] = type(helper)(
            new, helper.locals, helper.targetoptions, pipeline_class=helper._compiler.pipeline_class
        )
    return versions[claims]
