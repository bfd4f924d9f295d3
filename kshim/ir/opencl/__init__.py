"""Read OpenCL C with libclang, analyse it, and edit it by source range. Importing this loads no libclang."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def verify(text: str, options: Sequence[str] = ()) -> None:
    """Raise SourceError unless `text` parses under the build options."""
    from kshim.ir.opencl.parser import parse

    parse(text, options)


def may_spell(text: str, options: Sequence[str], words: Iterable[str]) -> bool:
    """False only if no preprocessing can bring one of `words` into the program, so parsing is needless."""
    everything = " ".join([text, *(option for option in options if not option.startswith("-I"))])
    indirect = ("include", "##", "%:", "??", "\\\n", "\\\r")
    return any(word in everything for word in (*words, *indirect))
