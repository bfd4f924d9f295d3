"""What the text forms share: their size limit, their error, and replacement by offset."""

from __future__ import annotations

from collections.abc import Iterable
from typing import AnyStr

SIZE_LIMIT = 32 * 2**20


class SourceError(ValueError):
    """Kernel text that cannot be read. `file` is set when the fault lies in an included file."""

    def __init__(self, cause: str, line: int | None = None, file: str | None = None) -> None:
        super().__init__(cause, line, file)
        self.cause, self.line, self.file = cause, line, file

    def __str__(self) -> str:
        place = [self.file, None if self.line is None else f"line {self.line}"]
        return ": ".join(part for part in [*place, self.cause] if part)


def check_size(size: int) -> None:
    if size > SIZE_LIMIT:
        raise SourceError(f"the text is larger than the limit of {SIZE_LIMIT >> 20} MiB")


def splice(text: AnyStr, edits: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """Replace each range `(start, end)`. Insertions at one offset keep their order."""
    parts: list[AnyStr] = []
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if start < done:
            raise ValueError(f"two edits overlap at offset {start}")
        parts += [text[done:start], new]
        done = end
    parts.append(text[done:])
    return text[:0].join(parts)
