"""A generated program as text, and the shared definitions that it needs."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Program:
    seed: int
    source: str
    """Defines `kernel`, and `new_memory(fill)`, which makes the buffer for one call."""
    placements: dict[str, str]
    """By a name such as `a is b`, an expression in `memory` for the kernel's arguments."""
    parallel: bool
    steps: tuple[str, ...]
    """The names of the steps that wrote it."""


def words(source: str) -> set[str]:
    """The names in a text, but for those of attributes."""
    return set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", source))


def text_of(module: str) -> str:
    return Path(__file__).with_name(f"{module}.py").read_text(encoding="utf-8")


@cache
def _library() -> dict[str, str]:
    text = text_of("library")
    lines = text.splitlines(keepends=True)
    definitions: dict[str, str] = {}
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            name, first = node.name, min(part.lineno for part in (node, *node.decorator_list))
        elif isinstance(node, ast.Assign):
            name, first = ast.unparse(node.targets[0]), node.lineno
        else:
            continue
        source = "".join(lines[first - 1 : node.end_lineno])
        if name.startswith("_"):
            definitions[list(definitions)[-1]] += "\n" + source
        else:
            definitions[name] = source
    return definitions


def definitions_for(*sources: str) -> list[str]:
    """The imports and the parts of the library that these texts need, in an order that runs."""
    wanted = words("\n".join(sources))
    found = []
    for name, source in reversed(_library().items()):
        if name in wanted:
            found.append(source)
            wanted |= words(source.replace("def ", "def."))  # a method's name is an attribute
    return ["import ctypes\nfrom collections import namedtuple\n\nimport numpy as np\n", *reversed(found)]
