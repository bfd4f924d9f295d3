"""Split LLVM IR into functions, blocks and instructions that remember where they stand in the text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice

from kshim.ir.llvm import limits
from kshim.ir.llvm.tokens import NESTING, Token, closing, scan, split
from kshim.ir.llvm.types import Layout, Type, parse_type, starts_type
from kshim.ir.source import SourceError, check_size

_CALL_MARKERS = {"tail", "musttail", "notail"}
_TERMINATORS = {"ret", "br", "switch", "indirectbr", "invoke", "callbr", "resume", "unreachable"}
_STATEMENTS = {"store", "fence", "call", "uselistorder", *_CALL_MARKERS, *_TERMINATORS}
_CONTINUATIONS = {"to", "unwind", "cleanup", "catch", "filter", "align"}
_BEFORE_TYPES = {",", "(", "[", "{", "<", "x", "to", "alloca", "load", "store", "getelementptr", "inbounds"}


@dataclass(eq=False, slots=True)
class Instruction:
    """`tokens` follow the opcode. `start` and `end` are offsets in the function's text."""

    result: str | None
    opcode: str
    tokens: tuple[str, ...]
    start: int
    end: int
    block: Block


@dataclass(eq=False, slots=True)
class Block:
    name: str
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def first(self) -> Instruction:
        """The first instruction that others may be put before."""
        return next(one for one in self.instructions if one.opcode not in ("phi", "landingpad"))


@dataclass(eq=False)
class Function:
    """One definition. Unnamed parameters, blocks and results carry the numbers that LLVM gives them."""

    name: str
    text: str
    header: tuple[str, ...]
    parameters: list[str]
    blocks: list[Block]
    layout: Layout

    @property
    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks for instruction in block.instructions)

    @cached_property
    def definitions(self) -> dict[str, Instruction]:
        return {one.result: one for one in self.instructions if one.result}

    @cached_property
    def users(self) -> dict[str, list[Instruction]]:
        found: dict[str, list[Instruction]] = {}
        for instruction in self.instructions:
            for name in self.reads(instruction):
                found.setdefault(name, []).append(instruction)
        return found

    def reads(self, instruction: Instruction) -> list[str]:
        """The local values and blocks that an instruction names, each once."""
        tokens = (instruction.opcode, *instruction.tokens)
        return list(dict.fromkeys(tokens[at] for at in range(len(tokens)) if self.is_local(tokens, at)))

    def is_local(self, tokens: Sequence[str], at: int) -> bool:
        """Types and local values share the `%` sign, and may share a name."""
        if tokens[at][0] != "%":
            return False
        if tokens[at] not in self.layout.named:
            return True
        before, after = tokens[at - 1], tokens[at + 1] if at + 1 < len(tokens) else ","
        if after == "=":
            return True
        if after in ("*", "addrspace") or before in _BEFORE_TYPES - {",", "["}:
            return False
        return tokens[at] in self._locals and (before in (",", "[") or after in (",", ")", "to") or
                                               before == "*" or starts_type(before))  # fmt: skip

    @cached_property
    def _locals(self) -> set[str]:
        return {*self.parameters, *self.definitions, *(block.name for block in self.blocks)}


@dataclass(frozen=True)
class Module:
    """Functions are read one at a time, so that memory follows the largest and not the sum."""

    text: str
    layout: Layout
    ranges: dict[str, tuple[int, int]]

    def source(self, name: str) -> str:
        """A definition's text; empty if there is none."""
        return self.text[slice(*self.ranges.get(name, (0, 0)))]

    def is_kernel(self, name: str) -> bool:
        return any(
            word.endswith("_kernel") and word[0].isalpha() for word in _header(scan(self.source(name)))[0]
        )

    @cached_property
    def callees(self) -> dict[str, list[str]]:
        """The other definitions that each one names."""
        named = {
            name: dict.fromkeys(token for token, _, _ in scan(self.source(name))) for name in self.ranges
        }
        return {
            name: [one for one in tokens if one in self.ranges and one != name]
            for name, tokens in named.items()
        }

    def function(self, name: str) -> Function:
        start, end = self.ranges[name]
        try:
            return read_function(self.text[start:end], self.layout)
        except (IndexError, ValueError, StopIteration) as error:
            raise SourceError(f"cannot read {name}", self.text.count("\n", 0, start) + 1) from error

    @property
    def functions(self) -> Iterator[Function]:
        return map(self.function, self.ranges)


def read(text: str) -> Module:
    """Find the definitions, the named types and the data layout."""
    check_size(len(text))
    limits.check_brackets(text)
    named: dict[str, Type] = {}
    ranges, description = {}, ""
    stream = scan(text)
    recent = ["", ""]
    for token, start, _ in stream:
        try:
            if token == "define":
                name, end = _skip_definition(stream)
                ranges[name] = start, end
            elif token == "type" and recent[1] == "=":
                body = _bracketed(stream)
                named[recent[0]] = Type("other", "opaque") if body == ["opaque"] else parse_type(body)[0]
            elif recent == ["datalayout", "="]:
                description = token.strip('"')
        except (IndexError, ValueError, StopIteration) as error:
            raise SourceError(f"'{token}' is incomplete", text.count("\n", 0, start) + 1) from error
        recent = [recent[1], token]
    limits.check_types(named)
    # With no pointer to go by, the typed spelling is the one that every LLVM reads.
    is_opaque = next((token for token, _, _ in scan(text) if token in ("ptr", "*")), "*") == "ptr"
    return Module(text, Layout(description, named, typed_pointers=not is_opaque), ranges)


def _bracketed(stream: Iterator[Token]) -> list[str]:
    tokens, depth = [], 0
    for token, _, _ in stream:
        tokens.append(token)
        depth += NESTING.get(token, 0)
        if depth == 0:
            break
    return tokens


def _skip_definition(stream: Iterator[Token]) -> tuple[str, int]:
    header, name_at, body = _header(stream)
    depth = 1
    for token, _, end in body:
        depth += NESTING.get(token, 0)
        if depth == 0:
            return header[name_at], end
    raise ValueError("the body never ends")


def _header(stream: Iterator[Token]) -> tuple[list[str], int, Iterator[Token]]:
    """The tokens before the body's brace, the index of the name among them, and the tokens after it."""
    header: list[str] = []
    depth, name_at = 0, -1
    ahead = [next(stream), next(stream)]
    while True:
        token = ahead.pop(0)[0]
        ahead += islice(stream, 1)
        # Prefix data, prologue data and metadata have braces too, but hold no instruction or label.
        if name_at >= 0 and token == "{" and depth == 0 and header[-1] != "!":
            first, second = ahead[0][0], ahead[1][0]
            if first[-1] == ":" or second == "=" or (first[0].isalpha() and not starts_type(first)):
                return header, name_at, chain(ahead, stream)
        if name_at < 0 and token[0] == "@":
            name_at = len(header)
        depth += NESTING.get(token, 0)
        header.append(token)


def read_function(text: str, layout: Layout) -> Function:
    """Read the text of one definition, from `define` to its closing brace."""
    header, name_at, stream = _header(scan(text))
    number = 0

    def numbered(name: str | None) -> str:
        nonlocal number
        name = name or f"%{number}"
        if name[1:].isdigit():
            number = int(name[1:]) + 1
        return name

    declared = split(header[name_at + 2 : closing(header, name_at + 1)])
    parameters = [
        numbered(part[-1] if len(part) > 1 and part[-1][0] == "%" else None)
        for part in declared
        if part[0] != "..."
    ]
    blocks: list[Block] = []
    is_open = False
    for tokens, start, end in _statements(text, stream):
        if tokens[0][-1] == ":":
            blocks.append(Block(numbered("%" + tokens[0][:-1])))
            is_open = True
            continue
        if tokens[0] == "uselistorder":
            continue
        if not is_open:
            blocks.append(Block(numbered(None)))
        result = tokens[0] if tokens[0][0] == "%" else None
        at = 2 if result else 0
        at += tokens[at] in _CALL_MARKERS
        opcode, rest = tokens[at], tuple(tokens[at + 1 :])
        if result or _has_value(opcode, rest):
            result = numbered(result)
        blocks[-1].instructions.append(Instruction(result, opcode, rest, start, end, blocks[-1]))
        is_open = opcode not in _TERMINATORS
    if not blocks or not all(block.instructions for block in blocks):
        raise ValueError("a block is empty")
    return Function(header[name_at], text, tuple(header), parameters, blocks, layout)


def _has_value(opcode: str, tokens: Sequence[str]) -> bool:
    if opcode in ("call", "invoke", "callbr"):
        returned = parse_type(tokens)[0]
        return (returned.parts[0] if returned.kind == "function" else returned).text != "void"
    return opcode not in _STATEMENTS and opcode[0] != "#"


def _statements(text: str, stream: Iterator[Token]) -> Iterator[tuple[list[str], int, int]]:
    """Labels and instructions. LLVM does not ask for one a line, so line ends are only a hint."""
    tokens: list[str] = []
    depth = first = last = before_last = last_start = 0
    for token, start, end in stream:
        if depth == 0 and tokens:
            if token == "=" and len(tokens) > 1:
                yield tokens[:-1], first, before_last
                tokens, first = tokens[-1:], last_start
            elif token == "}" or _begins(token, tokens[-1], text.find("\n", last, start) >= 0):
                yield tokens, first, last
                tokens = []
        if not tokens:
            first = start
        tokens.append(token)
        depth += NESTING.get(token, 0)
        before_last, last, last_start = last, end, start


def _begins(token: str, previous: str, on_new_line: bool) -> bool:
    if token[-1] == ":" or previous[-1] == ":" or token.startswith("#dbg_"):
        return True
    if previous in ("=", ",") or previous in _CALL_MARKERS:
        return False
    if token in _STATEMENTS:
        return True
    return on_new_line and token[0].isalpha() and token not in _CONTINUATIONS and not starts_type(token)
