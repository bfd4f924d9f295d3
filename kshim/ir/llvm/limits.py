"""Refuse IR that is nested too deeply. LLVM's reader and kshim's both recurse on types and constants."""

import re
from collections.abc import Mapping

from kshim.ir.graphs import postorder
from kshim.ir.llvm.tokens import NESTING
from kshim.ir.llvm.types import Type
from kshim.ir.source import SourceError

LIMIT = 100

_TOO_DEEP = f"nested more than the limit of {LIMIT} levels deep"
_BRACKET = re.compile(r"""[][(){}<>]|"[^"]*"|;[^\n]*|/\*(?s:.*?)\*/""")


def check_brackets(text: str) -> None:
    depth = 0
    for match in _BRACKET.finditer(text):
        depth += NESTING.get(match.group(), 0)
        if depth > LIMIT:
            raise SourceError(f"it is {_TOO_DEEP}", text.count("\n", 0, match.start()) + 1)


def check_types(named: Mapping[str, Type]) -> None:
    """Named types nest without brackets."""
    parts: dict[str, list[str]] = {name: [of.text] for name, of in named.items()}
    pending = list(named.values())
    for of in pending:
        if of.parts and of.text not in parts:
            parts[of.text] = [part.text for part in of.parts]
            pending += of.parts
    depths: dict[str, int] = {}
    for name in postorder(named, parts):
        depths[name] = (name not in named) + max(
            (depths.get(part, 0) for part in parts.get(name, ())), default=-1
        )
        if depths[name] > LIMIT and name in named:
            raise SourceError(f"the type {name} is {_TOO_DEEP}")
