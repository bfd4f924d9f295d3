"""Write out the use of a macro, so that a part of what it spells can be edited for that use alone."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from kshim.ir.opencl.edits import Edits, Uneditable
from kshim.ir.opencl.libclang import lib
from kshim.ir.opencl.tree import Node, Program, Span

_NOTHING = "kshim_nothing"


@dataclass(frozen=True)
class Use:
    span: Span
    definition: Any


class InMacro(Exception):
    """The place to edit is spelled by these uses of macros."""

    def __init__(self, uses: Sequence[Use]) -> None:
        self.uses = uses


class Macros:
    """The outermost uses of the program's own macros. The driver's are not known well enough to write out."""

    def __init__(self, program: Program) -> None:
        self._program, self._recorded = program, program.with_directives
        self._uses: list[Use] = []
        found = []
        for cursor in self._recorded.cursors("MACRO_INSTANTIATION"):
            definition = lib.getCursorReferenced(cursor)
            if not definition.declaration:
                continue  # a macro that is built in, such as `__LINE__`
            place = lib.getCursorLocation(definition)
            # The definitions of the command line count as a system header's, but are in no file.
            if not (lib.Location_isInSystemHeader(place) and self._recorded.place(place)[0]):
                found.append(Use(self._recorded.span(Node(cursor, None, 0)), definition))
        for use in sorted(found, key=lambda use: (use.span.file, use.span.start, -use.span.end)):
            last = self._uses[-1].span if self._uses else None
            if last is None or last.file != use.span.file or last.end <= use.span.start:
                self._uses.append(use)

    def span(self, node: Node) -> Span:
        """Where a node stands. Raise InMacro unless both its ends are plainly written."""
        span = self._program.span(node)
        self.check(span.file, span.start, span.end - 1)
        return span

    def check(self, file: str, *offsets: int) -> None:
        """Raise InMacro if one of these bytes belongs to the use of a macro."""
        found = []
        for offset in offsets:
            at = bisect_right(self._uses, (file, offset), key=lambda use: (use.span.file, use.span.start))
            if at and (span := self._uses[at - 1].span).file == file and offset < span.end:
                found.append(self._uses[at - 1])
        if found:
            raise InMacro(found)

    def written_out(self, uses: Iterable[Use]) -> str:
        """The program, with each use replaced by its macro's body. Macros within that stay."""
        edits = Edits(self._program)
        for use in {use.span: use for use in uses}.values():
            words, name = self._body(use), self._recorded.spellings(use.definition)[0]
            if name in words and name not in (token.text for token in self._recorded.tokens(use.span)[1:]):
                # A macro that names itself is not expanded again. Nor is a name that no parenthesis follows.
                edits.prepend(f"#define {_NOTHING}")
                words = [f"{word} {_NOTHING}" if word == name else word for word in words]
            edits.replace(use.span, f" {' '.join(words)} ")
        return str(edits.render())

    def _body(self, use: Use) -> list[str]:
        _, *body = self._recorded.spellings(use.definition)
        _, *given = (token.text for token in self._recorded.tokens(use.span))
        if not lib.Cursor_isMacroFunctionLike(use.definition):
            return _substituted(body, {}) + given
        end = body.index(")")
        names = [name for name in body[1:end] if name != ","]
        if "..." in names or "#" in given:
            raise Uneditable(
                "a macro with a variable number of arguments, or a directive among them, spells it"
            )
        arguments: list[list[str]] = [[]]
        depth = 0
        for at, token in enumerate(given[1:], 2):
            depth += (token == "(") - (token == ")")
            if depth < 0:
                return _substituted(body[end + 1 :], dict(zip(names, arguments, strict=False))) + given[at:]
            if token == "," and depth == 0:
                arguments.append([])
            else:
                arguments[-1].append(token)
        raise Uneditable("another macro supplies the arguments of the macro that spells it")


def _substituted(body: list[str], arguments: dict[str, list[str]]) -> list[str]:
    result: list[str] = []
    for before, token, after in zip(["", *body], body, [*body[1:], ""], strict=False):
        tokens = arguments.get(token, [token])
        if before == "#" and token in arguments:
            result[-1] = '"' + " ".join(tokens).replace("\\", "\\\\").replace('"', '\\"') + '"'
        elif before == "##":
            result[-1:] = [result[-1] + "".join(tokens[:1]), *tokens[1:]]
        elif token != "##":
            result += tokens or [""] * (after == "##")
    return result
