"""Edit a program by source range, so that every line keeps its number."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from kshim.ir.opencl.libclang import cursor_kind, lib
from kshim.ir.opencl.parser import PRELUDE
from kshim.ir.opencl.tree import MAIN, Node, Program, Span
from kshim.ir.source import splice

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class Uneditable(Exception):
    """A part of the program cannot be changed where it is written. The message says why."""


class Edits:
    """Edits to the program and its headers. One made twice, as through a macro used twice, counts once."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._edits: dict[tuple[Span, str, object], None] = {}
        self._preamble: list[str] = []

    def replace(self, span: Span, text: str, key: object = None) -> None:
        """Edits that differ in `key` count apart, even if they are equal."""
        if span.file == PRELUDE or span.end < span.start:
            raise Uneditable("a macro spells it")
        self._edits[span, text, key] = None

    def insert_before(self, span: Span, text: str) -> None:
        self.replace(Span(span.file, span.start, span.start), text)

    def insert_after(self, span: Span, text: str, key: object = None) -> None:
        self.replace(Span(span.file, span.end, span.end), text, key)

    def prepend(self, *lines: str) -> None:
        self._preamble += lines

    def take(self, other: Edits) -> None:
        self._edits.update(other._edits)

    def render(self) -> str:
        """The program's text. If a header was edited, the headers are written into it."""
        by_file: dict[str, list[tuple[int, int, bytes]]] = {}
        for span, text, _ in self._edits:
            old = self.program.text(span)
            lost = old.count("\n") - text.count("\n")
            # Within a macro's definition, the lines must stay joined.
            newline = "\\" * (f"\\{self._newline}" in old) + self._newline
            by_file.setdefault(span.file, []).append((span.start, span.end, _bytes(text + newline * lost)))
        if by_file.keys() - {MAIN}:
            result = self._with_headers(MAIN, by_file, set())
        else:
            result = splice(self.program.contents(MAIN), by_file.get(MAIN, []))
        if self._preamble:
            mark = _BYTE_ORDER_MARK * result.startswith(_BYTE_ORDER_MARK)
            result = mark + _bytes(self._newline.join([*self._preamble, "#line 1", ""])) + result[len(mark) :]
        return result.decode(errors="surrogateescape")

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
        for cursor in self.program.top_level:
            if cursor_kind(cursor.kind) == "INCLUSION_DIRECTIVE":
                span, handle = self.program.span(Node(cursor, None, 0)), lib.getIncludedFile(cursor)
                is_guarded = bool(lib.isFileMultipleIncludeGuarded(self.program.unit, handle))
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
    name = "source" if file == MAIN else file.replace("\\", "\\\\").replace('"', '\\"')
    return _bytes(f'#line {number} "{name}"')
