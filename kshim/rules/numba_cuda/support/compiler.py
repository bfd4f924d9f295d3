"""Apply a rule for Numba to numba-cuda's own copy of Numba's compiler.

The copy has the same functions and the same bugs, but IR classes of its own, so a rule's `isinstance`
tests fail on it. The rule's module is therefore loaded a second time, with its imports led to the copy.
"""

import builtins
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType, SimpleNamespace
from typing import Any

from kshim.core.cures import Cure, Pass, Patch
from kshim.rules.registry import RULES

_COPIES = {
    "numba.extending": "numba.cuda.extending",
    "numba.core.typing": "numba.cuda.typing",
    **{
        f"numba.core.{name}": f"numba.cuda.core.{name}"
        for name in (
            *("analysis", "inline_closurecall", "interpreter", "ir", "ir_utils"),
            *("typed_passes", "untyped_passes"),
        )
    },
}
_READS_IR = "kshim.ir.numba."


def cures_of(rule: str) -> tuple[Cure, ...]:
    """The cures of a rule for Numba, aimed at the copy. They go by `cuda-RULE` in the journal.

    There is none for a part that is not copied: the rule for Numba itself covers that.
    """
    if not find_spec("numba.cuda.core"):
        return ()
    module = _second(f"kshim.rules.{RULES[rule].modules['numba']}")
    vars(module)["RULE"] = f"cuda-{rule}"
    cures: list[Cure] = []
    for cure in module.CURES:
        home, _, name = (cure.anchor if isinstance(cure, Pass) else cure.target).partition(":")
        if copy := _copy_of(home):
            place = f"{copy}:{name}"
            cures.append(
                replace(cure, target=place) if isinstance(cure, Patch) else replace(cure, anchor=place)
            )
    return tuple(cures)


@cache
def _copy_of(module: str) -> str | None:
    return _COPIES[module] if module in _COPIES and find_spec(_COPIES[module]) else None


@cache
def _second(name: str) -> ModuleType:
    spec = find_spec(name)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError(name)
    module = module_from_spec(spec)
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": _import}
    spec.loader.exec_module(module)
    return module


def _module(name: str) -> ModuleType:
    return _second(name) if name.startswith(_READS_IR) else import_module(_copy_of(name) or name)


def _import(name: str, scope: Any = None, local: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    if not fromlist or not name.startswith(("numba", "kshim.ir.numba")):
        return builtins.__import__(name, scope, local, fromlist, level)
    found = {}
    for item in fromlist:
        full = f"{name}.{item}"
        if full in _COPIES or f"{name}." == _READS_IR:
            found[item] = _module(full)
        else:
            found[item] = getattr(_module(name), item)
    return SimpleNamespace(**found)
