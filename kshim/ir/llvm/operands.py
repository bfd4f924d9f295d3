"""The operands of instructions."""

from collections.abc import Sequence
from dataclasses import dataclass

from kshim.ir.llvm.reader import Instruction
from kshim.ir.llvm.tokens import closing, join, split
from kshim.ir.llvm.types import Type, parse_type, starts_type

_CONSTANT_STARTS = {
    *("[", "{", "<", "splat", "getelementptr", "bitcast", "addrspacecast", "inttoptr", "ptrtoint"),
    *("trunc", "zext", "sext", "add", "sub", "mul", "shl", "xor", "and", "or", "select", "icmp"),
}


@dataclass(frozen=True)
class Operand:
    type: Type
    value: str
    attributes: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.type} {self.value}"

    @property
    def constant(self) -> int | None:
        """The value of an integer literal."""
        if self.value.lstrip("-").isdigit():
            return int(self.value)
        return {"true": 1, "false": 0, "zeroinitializer": 0}.get(self.value)


def operand(tokens: Sequence[str]) -> Operand:
    """Read `flags type attributes value`."""
    of, start = parse_type(tokens)
    at = start
    while at < len(tokens) - 1 and tokens[at] not in _CONSTANT_STARTS:
        at = closing(tokens, at) + 1 if tokens[at] == "(" else at + 1
    return Operand(of, join(tokens[at:]), tokens[start:at])


def parts(instruction: Instruction) -> list[Sequence[str]]:
    """The comma-separated parts, without alignment and metadata."""
    return [part for part in split(instruction.tokens) if part[0] != "align" and part[0][0] != "!"]


def flags(instruction: Instruction) -> Sequence[str]:
    """The words between the opcode and the first type: `nsw`, `volatile`, a predicate."""
    tokens = instruction.tokens
    return tokens[: next((at for at, token in enumerate(tokens) if starts_type(token)), 0)]


def metadata(instruction: Instruction) -> dict[str, str]:
    return {part[0]: join(part[1:]) for part in split(instruction.tokens) if part[0][0] == "!"}


def binary(instruction: Instruction) -> tuple[Operand, Operand]:
    """Both sides of an arithmetic instruction or a comparison."""
    left, right = parts(instruction)
    first = operand(left)
    return first, Operand(first.type, join(right))


def typed(instruction: Instruction) -> list[Operand]:
    """The operands of an instruction that gives each its type, such as `select` and `store`."""
    return [operand(part) for part in parts(instruction)]


def cast_source(instruction: Instruction) -> Operand:
    tokens = parts(instruction)[0]
    return operand(tokens[: len(tokens) - 1 - tokens[::-1].index("to")])


def access(instruction: Instruction) -> tuple[Type, str, str | None]:
    """The type, the pointer and the stored value of a load or store."""
    first, second = parts(instruction)[:2]
    if "atomic" in flags(instruction):
        second = second[: second.index("syncscope") if "syncscope" in second else -1]
    stored = operand(first).value if instruction.opcode == "store" else None
    return parse_type(first)[0], operand(second).value, stored


def allocated(instruction: Instruction) -> tuple[Type, int | None]:
    """An alloca's type and count; the count is None unless it is constant."""
    first, *rest = parts(instruction)
    count = operand(rest[0]).constant if rest and rest[0][0] != "addrspace" else 1
    return parse_type(first)[0], count


def address(instruction: Instruction) -> tuple[Type, Operand, list[Operand]]:
    """The element type, base and indices of a `getelementptr`."""
    element, base, *indices = parts(instruction)
    return parse_type(element)[0], operand(base), [operand(index) for index in indices]


def incoming(instruction: Instruction) -> tuple[Type, list[tuple[str, str]]]:
    """A phi's type, and its pairs of value and block."""
    of, at = parse_type(instruction.tokens)
    pairs = [split(part[1:-1]) for part in split(instruction.tokens[at:]) if part[0] == "["]
    return of, [(join(value), block[0]) for value, block in pairs]


def call(instruction: Instruction) -> tuple[str, list[Operand]]:
    """The callee and the arguments."""
    tokens = instruction.tokens
    at = parse_type(tokens)[1]
    while tokens[at + 1] != "(":
        at += 1
    if tokens[at] in _CONSTANT_STARTS:
        at = closing(tokens, at + 1)
    return tokens[at], [operand(part) for part in split(tokens[at + 2 : closing(tokens, at + 1)])]


def successors(terminator: Instruction) -> list[str]:
    """One name for each edge, so a block that two cases lead to comes twice."""
    tokens = terminator.tokens
    return [tokens[at + 1] for at, token in enumerate(tokens) if token == "label"]


def condition(instruction: Instruction) -> str | None:
    """The value that a branch, switch or select decides by."""
    if instruction.opcode in ("br", "switch", "select") and instruction.tokens[0] != "label":
        return operand(parts(instruction)[0]).value
    return None


def is_annotation(instruction: Instruction) -> bool:
    """Whether this only describes a value to a debugger or the optimiser, and may be dropped."""
    if instruction.opcode == "call":
        return any(token.startswith(("@llvm.dbg.", "@llvm.lifetime.")) for token in instruction.tokens)
    return instruction.opcode[0] == "#"
