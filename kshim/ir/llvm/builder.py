"""Write short runs of instructions that move bits between types."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from kshim.ir.llvm.editor import Editor
from kshim.ir.llvm.operands import Operand
from kshim.ir.llvm.types import Type, integer


class Builder:
    """Instructions gather in `lines`, for the caller to place. One that is already there is not repeated."""

    def __init__(self, editor: Editor) -> None:
        self.lines: list[str] = []
        self._editor, self._layout = editor, editor.function.layout
        self._names: dict[str, str] = {}

    def emit(self, instruction: str) -> str:
        if instruction not in self._names:
            self._names[instruction] = name = self._editor.fresh()
            self.lines.append(f"{name} = {instruction}")
        return self._names[instruction]

    def sum(self, left: str, right: str) -> str:
        """Of two `i32` values."""
        return left if right == "0" else right if left == "0" else self.emit(f"add i32 {left}, {right}")

    def choice(self, index: str, when: int, then: Operand, otherwise: Operand) -> Operand:
        test = self.emit(f"icmp eq i32 {index}, {when}")
        return Operand(then.type, self.emit(f"select i1 {test}, {then}, {otherwise}"))

    def resized(self, value: Operand, to: Type, signed: bool = False) -> Operand:
        if value.type == to:
            return value
        how = "trunc" if to.bits < value.type.bits else "sext" if signed else "zext"
        return Operand(to, self.emit(f"{how} {value} to {to}"))

    def converted(self, value: Operand, to: Type) -> Operand:
        """The same bits as another integer or float, cut or filled with zeros to fit."""
        if value.type == to:
            return value
        if value.type.kind == "float":
            value = Operand(integer(value.type.bits), self.emit(f"bitcast {value} to i{value.type.bits}"))
        value = self.resized(value, integer(to.bits))
        return value if to.kind == "int" else Operand(to, self.emit(f"bitcast {value} to {to}"))

    def joined(self, parts: Sequence[Operand]) -> Operand:
        """One value from parts that lie side by side in memory."""
        if len(parts) == 1:
            return parts[0]
        widths = [part.type.bits // 8 for part in parts]
        whole, result = integer(8 * sum(widths)), ""
        for part, shift in zip(parts, self._shifts(widths), strict=True):
            value = self.converted(part, whole).value
            value = self.emit(f"shl {whole} {value}, {shift}") if shift else value
            result = self.emit(f"or {whole} {result}, {value}") if result else value
        return Operand(whole, result)

    def cut(self, value: Operand, widths: Sequence[int]) -> Iterator[Operand]:
        """The reverse of `joined`; the widths are in bytes."""
        if len(widths) == 1:
            yield value
            return
        whole = self.converted(value, integer(8 * sum(widths)))
        for width, shift in zip(widths, self._shifts(widths), strict=True):
            shifted = Operand(whole.type, self.emit(f"lshr {whole}, {shift}")) if shift else whole
            yield self.resized(shifted, integer(8 * width))

    def _shifts(self, widths: Sequence[int]) -> list[int]:
        ends = zip(accumulate(widths), widths, strict=True)
        return [8 * (sum(widths) - end if self._layout.big_endian else end - width) for end, width in ends]

    def assembled(self, of: Type, leaves: Iterator[Operand]) -> Operand:
        """A value of any type from its scalars, in the order of `Layout.leaves`."""
        shape = self._layout.resolve(of)
        if not shape.parts and shape.kind != "struct":
            return next(leaves)
        value = "undef"
        for index in range(shape.count or len(shape.parts) * (shape.kind == "struct")):
            part = self.assembled(self._layout.child(shape, index)[1], leaves)
            if shape.kind == "vector":
                value = self.emit(f"insertelement {of} {value}, {part}, i32 {index}")
            else:
                value = self.emit(f"insertvalue {of} {value}, {part}, {index}")
        return Operand(of, value)

    def disassembled(self, value: Operand) -> Iterator[Operand]:
        shape = self._layout.resolve(value.type)
        if not shape.parts and shape.kind != "struct":
            yield value
        for index in range(shape.count or len(shape.parts) * (shape.kind == "struct")):
            how = f"extractelement {value}, i32" if shape.kind == "vector" else f"extractvalue {value},"
            yield from self.disassembled(
                Operand(self._layout.child(shape, index)[1], self.emit(f"{how} {index}"))
            )

    def load(self, bytes_at: Operand, shift: int, of: Type) -> Operand:
        return Operand(of, self.emit(f"load {of}, {self._place(bytes_at, shift, of)}"))

    def store(self, bytes_at: Operand, shift: int, value: Operand, volatile: bool = False) -> None:
        self.lines.append(
            f"store {'volatile ' * volatile}{value}, {self._place(bytes_at, shift, value.type)}"
        )

    def as_bytes(self, pointer: Operand, attributes: Sequence[str]) -> Operand:
        """Any pointer in the form of memcpy's arguments."""
        of = Type("pointer", self._layout.pointer_to("i8", pointer.type.space), space=pointer.type.space)
        is_same = pointer.type.text.replace(" ", "") == of.text.replace(" ", "")
        return Operand(of, pointer.value if is_same else self.emit(f"bitcast {pointer} to {of}"), attributes)

    def _place(self, bytes_at: Operand, shift: int, of: Type) -> str:
        """The pointer and alignment for a part of memcpy's argument."""
        given = bytes_at.attributes
        alignment = int(given[given.index("align") + 1]) if "align" in given else 1
        pointer = self.emit(f"getelementptr i8, {bytes_at}, i32 {shift}") if shift else bytes_at.value
        wanted = self._layout.pointer_to(of, bytes_at.type.space)
        if self._layout.typed_pointers and of.text != "i8":
            pointer = self.emit(f"bitcast {bytes_at.type} {pointer} to {wanted}")
        return f"{wanted} {pointer}, align {min(alignment, shift & -shift or alignment)}"
