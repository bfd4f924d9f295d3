"""Edit a program by source range, so that every line keeps its number."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kshim.ir.opencl.lazy import cached_property
from kshim.ir.opencl.libclang import lib
from kshim.ir.opencl.parser import PRELUDE
from kshim.ir.opencl.tree import MAIN, MAIN_AFTER_HEADERS, Node, Program, Span
from kshim.ir.source import Edited, splice

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Uneditable(Exception):
    """A part of the program cannot be changed where it is written. The message says why."""


class _Wrapped(NamedTuple):
    """At one offset, ranges close from the shortest to the longest, and then open the other way round."""

    opens: bool
    size: int
    rank: int


def _order(key: object) -> tuple[int, ...]:
    return (1 if key.opens else -1, key.size, key.rank) if isinstance(key, _Wrapped) else (0,)


class Edits:
    """Edits to the program and its headers. One made twice, as through a macro used twice, counts once."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._edits: dict[tuple[Span, str, object], None] = {}
        self._preamble: dict[str, None] = {}
        self._reasons: list[Node] = []

    def replace(self, span: Span, text: str, key: object = None) -> None:
        """Edits that differ in `key` count apart, even if they are equal."""
        if span.file == PRELUDE or span.end < span.start:
            raise Uneditable("a macro spells it")
        self._edits[span, text, key] = None

    def insert_before(self, span: Span, text: str) -> None:
        self.replace(Span(span.file, span.start, span.start), text)

    def insert_after(self, span: Span, text: str, key: object = None) -> None:
        self.replace(Span(span.file, span.end, span.end), text, key)

    def wrap(self, span: Span, before: str, after: str, rank: int = 0) -> None:
        """Put text round a range. Ranges may nest; of two equal ones, that of higher `rank` is outside."""
        size = span.end - span.start
        self.replace(Span(span.file, span.start, span.start), before, _Wrapped(True, -size, -rank))
        self.replace(Span(span.file, span.end, span.end), after, _Wrapped(False, size, rank))

    def __bool__(self) -> bool:
        return bool(self._edits)

    def prepend(self, *lines: str) -> None:
        self._preamble["\n".join(lines)] = None

    def made_for(self, *nodes: Node) -> None:
        """Name what the edits are for, so that the journal can give its kernel and line."""
        self._reasons += nodes

    def take(self, other: Edits) -> None:
        self._edits.update(other._edits)
        self._preamble.update(other._preamble)
        self._reasons += other._reasons

    def render(self) -> str:
        """The program's text. If a header was edited, the headers are written into it."""
        by_file: dict[str, list[tuple[int, int, bytes]]] = {}
        for span, text, _ in sorted(self._edits, key=lambda edit: _order(edit[2])):
            old = self.program.text(span)
            lost = old.count("\n") - text.count("\n")
            # Within a macro's definition, the lines must stay joined.
            newline = "\\" * (f"\\{self._newline}" in old) + self._newline
            text += newline * lost + self._before_directive(span)
            by_file.setdefault(span.file, []).append((span.start, span.end, _bytes(text)))
        if by_file.keys() - {MAIN}:
            result = self._with_headers(MAIN, by_file, set())
        else:
            result = splice(self.program.contents(MAIN), by_file.get(MAIN, []))
        if self._preamble:
            mark = _BYTE_ORDER_MARK * result.startswith(_BYTE_ORDER_MARK)
            preamble = "\n".join([*self._preamble, "#line 1", ""]).replace("\n", self._newline)
            result = mark + _bytes(preamble) + result[len(mark) :]
        edited = Edited(result.decode(errors="surrogateescape"))
        edited.places = self.program.places(self._reasons) if self._reasons else []
        return edited

    def _before_directive(self, span: Span) -> str:
        """A loop may begin with `#pragma unroll`, which must stay first on its line."""
        if not self.program.contents(span.file).startswith(b"#", span.end) or span.start != span.end:
            return ""
        return f"{self._newline}#line {self.program.line_at(span)}{self._newline}"

    @cached_property
    def _newline(self) -> str:
        return "\r\n" if b"\r\n" in self.program.contents(MAIN) else "\n"

    def _with_headers(
        self, file: str, by_file: dict[str, list[tuple[int, int, bytes]]], done: set[str]
    ) -> bytes:
        contents = self.program.contents(file)
        edits = [*by_file.get(file, []), *((span.start, span.end, b"") for span in self._once_pragmas(file))]
        for span, (header, is_guarded) in self._includes.get(file, {}).items():
            lines = []
            if header not in done:
                done.add(header)
                inner = self._with_headers(header, by_file, done).removeprefix(_BYTE_ORDER_MARK)
                if not is_guarded:
                    done.remove(header)
                # The rest of the directive's line follows, so it takes that line's number.
                lines = [_line(1, header), inner, _line(contents.count(b"\n", 0, span.end) + 1, file), b""]
            edits.append((span.start, span.end, _bytes(self._newline).join(lines)))
        return splice(contents, edits)

    @cached_property
    def _includes(self) -> dict[str, dict[Span, tuple[str, bool]]]:
        found: dict[str, dict[Span, tuple[str, bool]]] = {}
        recorded = self.program.with_directives
        for cursor in recorded.cursors("INCLUSION_DIRECTIVE"):
            span, handle = recorded.span(Node(cursor, None, 0)), lib.getIncludedFile(cursor)
            is_guarded = bool(lib.isFileMultipleIncludeGuarded(recorded.unit, handle))
            found.setdefault(span.file, {})[span] = lib.getFileName(handle), is_guarded
        return found

    def _once_pragmas(self, file: str) -> Iterator[Span]:
        contents = self.program.contents(file)
        tokens = self.program.tokens(Span(file, 0, len(contents))) if b"once" in contents else []
        for first, second, third in zip(tokens, tokens[1:], tokens[2:], strict=False):
            if (first.text, second.text, third.text) == ("#", "pragma", "once"):
                yield Span(file, first.span.start, third.span.end)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _line(number: int, file: str) -> bytes:
    name = MAIN_AFTER_HEADERS if file == MAIN else file.replace("\\", "\\\\").replace('"', '\\"')
    return _bytes(f'#line {number} "{name}"')
