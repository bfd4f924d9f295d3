"""What the text forms share: their size limit, their errors, places in them, and replacement by offset."""

from collections.abc import Iterable
from dataclasses import dataclass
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


class ReaderMissing(Exception):
    """The library that reads a text form cannot be loaded. The message says what to install."""


@dataclass(frozen=True)
class Place:
    """A line that a kernel runs. `file` is empty for the program's own text."""

    kernel: str
    file: str = ""
    line: int = 0


class Edited(str):
    """A rule's result that also tells where it was edited, once for each kernel."""

    places: list[Place]


def keeping_places(earlier: str, later: str) -> str:
    """`later`, an edit of `earlier`, with the places of both."""
    both = [place for text in (later, earlier) if isinstance(text, Edited) for place in text.places]
    result = Edited(later)
    result.places = list({place.kernel: place for place in both}.values())
    return result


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
