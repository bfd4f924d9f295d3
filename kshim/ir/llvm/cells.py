"""Replace small allocas by SSA values, one for each cell: a run of bytes that no access divides.

LLVM's SROA would keep overlapping accesses in one packed integer, gives up on a variable index, and
rewrites every alloca of the function.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from kshim.ir.llvm import memory
from kshim.ir.llvm import operands as op
from kshim.ir.llvm.builder import Builder
from kshim.ir.llvm.editor import Editor
from kshim.ir.llvm.flow import FlowGraph
from kshim.ir.llvm.memory import SPACING, Storage
from kshim.ir.llvm.operands import Operand
from kshim.ir.llvm.reader import Block, Function, Instruction
from kshim.ir.llvm.ssa import Values, Variable, zero
from kshim.ir.llvm.types import Type, integer

_OFFSET = integer(32)


@dataclass(frozen=True)
class _Cell:
    start: int
    width: int
    variable: Variable


def obstacle(function: Function, storage: Storage) -> str | None:
    """Why a storage cannot be split, if it cannot."""
    for escape in storage.escapes:
        sink = op.call(escape)[0] if escape.opcode == "call" else f"a '{escape.opcode}' instruction"
        return f"its address escapes to {sink}"
    for access in storage.accesses:
        if access.opcode == "call":
            _, _, length, volatile = op.call(access)[1][:4]
            if volatile.constant != 0:
                return "it is copied as volatile"
            if length.constant is None:
                return "it is copied with a variable length"
        elif op.flags(access):
            return f"it has {op.flags(access)[0]} accesses"
        elif not _is_made_of_bytes(function, op.access(access)[0]):
            return f"it is accessed as {op.access(access)[0]}"
    return None


def _is_made_of_bytes(function: Function, of: Type) -> bool:
    leaves = [leaf for _, leaf in function.layout.leaves(of)]
    is_mask = of.kind == "vector" and of.parts[0].bits % 8 != 0
    return not is_mask and all(leaf.kind in ("int", "float") for leaf in leaves)


class Splitter:
    def __init__(self, editor: Editor, flow: FlowGraph, storages: list[Storage]) -> None:
        self._editor, self._storages = editor, storages
        self._layout = editor.function.layout
        self._values = Values(editor, flow)
        self._owner = {pointer: storage for storage in storages for pointer in storage.pointers}
        self._offsets = {
            pointer: editor.fresh() if offset.step else str(offset.base)
            for storage in storages
            for pointer, offset in storage.pointers.items()
        }
        self._cells = {storage: self._partition(storage) for storage in storages}

    def split(self) -> None:
        handlers = {}
        for storage in self._storages:
            handlers.update(dict.fromkeys([*storage.allocas, *storage.annotations], self._begin))
            handlers.update(dict.fromkeys(storage.derivations, self._derive))
            handlers.update(dict.fromkeys(storage.comparisons, self._compare))
            handlers.update(dict.fromkeys(storage.accesses, self._access))
        for one in sorted(handlers, key=lambda one: one.start):
            builder = Builder(self._editor)
            handlers[one](builder, one)
            self._editor.replace(one, *builder.lines)
        self._values.finish()

    def _size(self, storage: Storage, start: int) -> int:
        """The size of the alloca in which an offset lies."""
        return memory.size_of(storage.allocas[start // SPACING], self._layout)

    def _starts(self, pointer: str, shift: int, width: int) -> Iterator[int]:
        """Where an access at `pointer + shift` can begin, if it stays within an alloca."""
        storage = self._owner[pointer]
        for base in range(0, len(storage.allocas) * SPACING, SPACING):
            within = range(base + shift, base + self._size(storage, base) - width + 1)
            yield from (start for start in within if storage.pointers[pointer].allows(start - shift))

    def _partition(self, storage: Storage) -> list[_Cell]:
        cuts: set[int] = set()
        seen_as: dict[int, set[Type]] = {}
        for access in storage.accesses:
            if access.opcode == "call":
                *pointers, length, _ = op.call(access)[1][:4]
                pieces = [(one.value, 0, integer(8 * (length.constant or 0))) for one in pointers]
            else:
                of, pointer, _ = op.access(access)
                pieces = [(pointer, shift, leaf) for shift, leaf in self._layout.leaves(of)]
            for pointer, shift, leaf in (piece for piece in pieces if piece[0] in storage.pointers):
                for start in self._starts(pointer, shift, _bytes(leaf)):
                    cuts.update((start, start + _bytes(leaf)))
                    for byte in range(start, start + _bytes(leaf)):
                        seen_as.setdefault(byte, set()).add(leaf)
        cells = []
        for number, alloca in enumerate(storage.allocas):
            base = number * SPACING
            end = base + self._size(storage, base)
            inner = {cut for cut in cuts if base < cut < end}
            declared = {base + shift for shift, _ in self._layout.leaves(op.allocated(alloca)[0])}
            for start, stop in pairwise(sorted({base, end, *(inner or declared)})):
                # Some targets quieten a NaN on moving a half, so only a cell that is nothing else is one.
                of, *others = seen_as.get(start) or [integer(8)]
                if others or of.kind != "float" or _bytes(of) != stop - start:
                    of = integer(8 * (stop - start))
                cells.append(_Cell(start, stop - start, Variable((storage, start), of)))
        return cells

    def _begin(self, builder: Builder, one: Instruction) -> None:
        """A fresh lifetime carries nothing over, so it needs no phi."""
        if one.opcode == "alloca":
            pointer = str(one.result)
        elif one.opcode == "call" and op.call(one)[0].startswith("@llvm.lifetime.start"):
            pointer = op.call(one)[1][-1].value
        else:
            return
        offset = self._owner[pointer].pointers[pointer]
        for cell in self._cells[self._owner[pointer]]:
            if (
                not offset.step
                and offset.base % SPACING == 0
                and cell.start // SPACING == offset.base // SPACING
            ):
                self._values.write(cell.variable, one.block, zero(cell.variable.type))

    def _derive(self, builder: Builder, one: Instruction) -> None:
        """A pointer that can vary becomes its offset."""
        name = self._offsets[str(one.result)]
        if name[0] != "%":
            return
        offsets = [self._offsets.get(source, "0") for source in memory.sources(one)]
        if one.opcode == "phi":
            pairs = zip(offsets, op.incoming(one)[1], strict=True)
            value = builder.emit(f"phi i32 {', '.join(f'[ {offset}, {pair[1]} ]' for offset, pair in pairs)}")
        elif one.opcode == "select":
            value = builder.emit(f"select {op.typed(one)[0]}, i32 {offsets[0]}, i32 {offsets[1]}")
        else:
            constant, variable = memory.steps(one, self._layout) if one.opcode == "getelementptr" else (0, [])
            value = builder.sum(offsets[0], str(constant))
            for index, stride in variable:
                step = builder.resized(index, _OFFSET, signed=True).value
                value = builder.sum(value, builder.emit(f"mul i32 {step}, {stride}") if stride != 1 else step)
        self._editor.substitute(name, value)

    def _compare(self, builder: Builder, one: Instruction) -> None:
        left, right = (self._offsets[side.value] for side in op.binary(one))
        predicate = op.flags(one)[-1].replace("u", "s")
        self._editor.substitute(str(one.result), builder.emit(f"icmp {predicate} i32 {left}, {right}"))

    def _access(self, builder: Builder, one: Instruction) -> None:
        if one.opcode == "call":
            self._copy(builder, one)
            return
        of, pointer, stored = op.access(one)
        if stored is None:
            leaves = [self._load(builder, one.block, pointer, *leaf) for leaf in self._layout.leaves(of)]
            self._editor.substitute(str(one.result), builder.assembled(of, iter(leaves)).value)
        else:
            parts = builder.disassembled(Operand(of, stored))
            for (shift, _), part in zip(self._layout.leaves(of), parts, strict=True):
                self._store(builder, one.block, pointer, shift, part)

    def _copy(self, builder: Builder, one: Instruction) -> None:
        """Cell by cell, and all reads first, since the two sides may overlap."""
        callee, (target, source, length, *_) = op.call(one)
        size = length.constant or 0
        cuts = {0, size}
        for pointer in (side.value for side in (target, source) if side.value in self._owner):
            cells = self._cells[self._owner[pointer]]
            cuts.update(cell.start - start for start in self._starts(pointer, 0, size) for cell in cells)
        pieces = [
            (start, integer(8 * (end - start))) for start, end in pairwise(sorted(cuts)) if 0 <= start < size
        ]
        if callee.startswith("@llvm.memset."):
            parts = [builder.joined([source] * _bytes(of)) for _, of in pieces]
        elif source.value in self._owner:
            parts = [self._load(builder, one.block, source.value, *piece) for piece in pieces]
        else:
            parts = [builder.load(source, *piece) for piece in pieces]
        for (shift, _), part in zip(pieces, parts, strict=True):
            if target.value in self._owner:
                self._store(builder, one.block, target.value, shift, part)
            else:
                builder.store(target, shift, part)

    def _covered(self, pointer: str, start: int, width: int) -> list[_Cell]:
        return [cell for cell in self._cells[self._owner[pointer]] if start <= cell.start < start + width]

    def _read(self, cell: _Cell, block: Block) -> Operand:
        return Operand(cell.variable.type, self._values.read(cell.variable, block))

    def _load(self, builder: Builder, block: Block, pointer: str, shift: int, of: Type) -> Operand:
        result = None
        for start in self._starts(pointer, shift, _bytes(of)):
            cells = [self._read(cell, block) for cell in self._covered(pointer, start, _bytes(of))]
            value = builder.converted(builder.joined(cells), of)
            result = builder.choice(self._offsets[pointer], start - shift, value, result) if result else value
        # An access outside the alloca is undefined.
        return result or Operand(of, zero(of))

    def _store(self, builder: Builder, block: Block, pointer: str, shift: int, value: Operand) -> None:
        starts = list(self._starts(pointer, shift, _bytes(value.type)))
        for start in starts:
            cells = self._covered(pointer, start, _bytes(value.type))
            for cell, part in zip(cells, builder.cut(value, [cell.width for cell in cells]), strict=True):
                new = builder.converted(part, cell.variable.type)
                if len(starts) > 1:
                    new = builder.choice(self._offsets[pointer], start - shift, new, self._read(cell, block))
                self._values.write(cell.variable, block, new.value)


def _bytes(of: Type) -> int:
    return (of.bits + 7) // 8
