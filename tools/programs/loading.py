"""A program's names, in a process that loads many programs and runs each shared definition once."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import Any

from tools.programs import trial
from tools.programs.program import definitions_for


@cache
def _shared(compiled: bool) -> tuple[dict[str, Any], set[str]]:
    module = import_module(f"tools.programs.{'with_numba' if compiled else 'without_numba'}")
    return dict(vars(module)), set()


def load(source: str, *expressions: str, compiled: bool) -> dict[str, Any]:
    """What the source defines, with all that it needs and that the expressions need."""
    names, loaded = _shared(compiled)
    for definition in definitions_for(source, *expressions):
        if definition not in loaded:
            trial.execute(definition, names, compiled)
            loaded.add(definition)
    return trial.execute(source, dict(names), compiled)
