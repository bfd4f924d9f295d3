"""What the hosts of OpenCL C share: a program's way through the pipeline."""

import re
from typing import TypeVar

from kshim.core.cures import Kernel
from kshim.core.stack import Stack
from kshim.hooks import pipeline

Source = TypeVar("Source", str, bytes)

_KERNEL = re.compile(
    r"\b(?:__)?kernel\b[^;{}]{0,200}?\bvoid\s+(?:__attribute__\s*\(\(.*?\)\)\)?\s*)*(\w+)\s*\("
)


def rewritten(source: Source, target: Stack, options: tuple[str, ...]) -> Source:
    """The program after the due rules; the very object that came in where none matched."""
    text = source if isinstance(source, str) else source.decode(errors="surrogateescape")
    result = pipeline.rewrite(text, Kernel(_name(text, target), target, options))
    if result is text:
        return source
    return result if isinstance(source, str) else result.encode(errors="surrogateescape")


def _name(text: str, target: Stack) -> str:
    """A program is rewritten whole, and goes by the first of its kernels that the most rules cover.

    This is only a label, which must be known before it is worth parsing the program.
    """
    due = pipeline.due(target)
    names: list[str] = _KERNEL.findall(text)
    return max(names, key=lambda name: sum(one.covers(name) for one in due), default="an OpenCL program")
