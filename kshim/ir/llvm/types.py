"""LLVM types, and where a data layout puts their parts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kshim.ir.llvm.tokens import closing, join, split

_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128}
_OTHER_WORDS = {"void", "ptr", "label", "metadata", "token", "target", "ppc_fp128", "x86_amx", "x86_mmx"}


@dataclass(frozen=True)
class Type:
    """`kind` is int, float, pointer, array, vector, struct, named, function or other."""

    kind: str
    text: str
    bits: int = 0
    count: int = 0
    parts: tuple[Type, ...] = ()
    packed: bool = False
    space: int = 0

    def __str__(self) -> str:
        return self.text


def integer(bits: int) -> Type:
    return Type("int", f"i{bits}", bits)


def starts_type(token: str) -> bool:
    return (
        token[0] in "%[{<"
        or token in _FLOAT_BITS
        or token in _OTHER_WORDS
        or (token[0] == "i" and token[1:].isdigit())
    )


def parse_type(tokens: Sequence[str], at: int = 0) -> tuple[Type, int]:
    """The first type from `at` on, and the index after it. Flags and attributes before it are skipped."""
    while not starts_type(tokens[at]):
        at = closing(tokens, at) + 1 if tokens[at] == "(" else at + 1
    start = at
    found, at = _base(tokens, at)
    while at < len(tokens):
        space = 0
        if tokens[at] == "addrspace" and (found.text == "ptr" or tuple(tokens[at + 4 : at + 5]) == ("*",)):
            space, at = int(tokens[at + 2]), at + (3 if found.text == "ptr" else 4)
        elif tokens[at] == "(":
            at = closing(tokens, at) + 1
            found = Type("function", join(tokens[start:at]), parts=(found,))
            continue
        elif tokens[at] != "*":
            break
        at += 1
        found = Type("pointer", join(tokens[start:at]), space=space)
    return found, at


def _base(tokens: Sequence[str], at: int) -> tuple[Type, int]:
    word = tokens[at]
    if word in ("[", "<", "{"):
        end = closing(tokens, at) + 1
        text, inside = join(tokens[at:end]), tokens[at + 1 : end - 1]
        if word == "{" or (word == "<" and inside[0] == "{"):
            fields = split(inside if word == "{" else inside[1:-1])
            parts = tuple(parse_type(field)[0] for field in fields)
            return Type("struct", text, parts=parts, packed=word == "<"), end
        if inside[0] == "vscale":
            return Type("other", text), end
        element = parse_type(inside, 2)[0]
        return Type("array" if word == "[" else "vector", text, count=int(inside[0]), parts=(element,)), end
    if word == "target":
        end = closing(tokens, at + 1) + 1
        return Type("other", join(tokens[at:end])), end
    if word in _FLOAT_BITS:
        return Type("float", word, _FLOAT_BITS[word]), at + 1
    if word[0] == "i":
        return integer(int(word[1:])), at + 1
    return Type("named" if word[0] == "%" else "pointer" if word == "ptr" else "other", word), at + 1


class Layout:
    """Sizes and offsets in bytes under one `target datalayout`. A type with no fixed size counts as 0."""

    def __init__(self, description: str, named: Mapping[str, Type], typed_pointers: bool = False) -> None:
        self.named, self.typed_pointers = named, typed_pointers
        self.big_endian = False
        self.alloca_space = 0
        self._pointer_bits = {0: 64}
        self._alignments = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 4, "p0": 8}
        self._measured: dict[str, tuple[int, int, tuple[int, ...]]] = {}
        for item in description.split("-"):
            name, *numbers = item.split(":")
            if name == "E":
                self.big_endian = True
            elif name[:1] == "A":
                self.alloca_space = int(name[1:])
            elif name[:1] == "p" and numbers:
                space = int(name[1:].lstrip("ue") or 0)
                self._pointer_bits[space] = int(numbers[0])
                self._alignments[f"p{space}"] = int(numbers[1]) // 8
            elif name[:1] in ("i", "f", "v") and numbers:
                self._alignments[name] = int(numbers[0]) // 8

    def pointer_to(self, of: Type | str, space: int = 0) -> str:
        """How this module spells the pointer's type."""
        where = f" addrspace({space})" if space else ""
        return f"{of}{where}*" if self.typed_pointers else f"ptr{where}"

    def resolve(self, of: Type) -> Type:
        return self.named.get(of.text, of) if of.kind == "named" else of

    def size(self, of: Type) -> int:
        """The distance between two elements of an array of this type."""
        return self._measure(of)[0]

    def child(self, of: Type, index: int) -> tuple[int, Type]:
        """The offset and type of a field or element."""
        of = self.resolve(of)
        if of.kind == "struct":
            return self._measure(of)[2][index], of.parts[index]
        return index * self.size(of.parts[0]), of.parts[0]

    def leaves(self, of: Type) -> Iterator[tuple[int, Type]]:
        """The offset and type of every scalar inside."""
        of = self.resolve(of)
        if of.kind not in ("struct", "array", "vector"):
            yield 0, of
            return
        for index in range(len(of.parts) if of.kind == "struct" else of.count):
            base, part = self.child(of, index)
            yield from ((base + offset, leaf) for offset, leaf in self.leaves(part))

    def _measure(self, of: Type) -> tuple[int, int, tuple[int, ...]]:
        if of.text not in self._measured:
            size, alignment, offsets = self._unpadded(self.resolve(of))
            self._measured[of.text] = _round_up(size, alignment), alignment, offsets
        return self._measured[of.text]

    def _unpadded(self, of: Type) -> tuple[int, int, tuple[int, ...]]:
        if of.kind == "array":
            size, alignment, _ = self._measure(of.parts[0])
            return size * of.count, alignment, ()
        if of.kind == "struct":
            end, widest, offsets = 0, 1, []
            for part in of.parts:
                size, alignment, _ = self._measure(part)
                alignment = 1 if of.packed else alignment
                offsets.append(_round_up(end, alignment))
                end, widest = offsets[-1] + size, max(widest, alignment)
            return end, widest, tuple(offsets)
        if of.kind == "pointer":
            space = of.space if of.space in self._pointer_bits else 0
            return self._pointer_bits[space] // 8, self._alignments[f"p{space}"], ()
        bits = of.count * (of.parts[0].bits or 8 * self.size(of.parts[0])) if of.kind == "vector" else of.bits
        size = (bits + 7) // 8
        if of.kind == "int":
            known = sorted(int(name[1:]) for name in self._alignments if name[0] == "i")
            return size, self._alignments[f"i{next((n for n in known if n >= bits), known[-1])}"], ()
        return size, self._alignments.get(f"{of.kind[0]}{bits}", 1 << max(size - 1, 0).bit_length()), ()


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment
