"""Read OpenCL C with libclang, analyse it, and edit it by source range. Importing this loads no libclang."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def verify(text: str, options: Sequence[str] = ()) -> None:
    """Raise SourceError unless `text` parses under the build options."""
    from kshim.ir.opencl.parser import parse

    parse(text, options)


def may_spell(text: str, options: Sequence[str], words: Iterable[str]) -> bool:
    """False only if no preprocessing can bring one of `words` into the program, so parsing is needless."""
    visible = visible_text(text, options)
    return visible is None or any(word in visible for word in words)


def visible_text(text: str, options: Sequence[str]) -> str | None:
    """The program and its options, or None if headers or joined tokens may hold words that they do not."""
    everything = " ".join([text, *(option for option in options if not option.startswith("-I"))])
    indirect = ("include", "##", "%:", "??", "\\\n", "\\\r")
    return None if any(mark in everything for mark in indirect) else everything
