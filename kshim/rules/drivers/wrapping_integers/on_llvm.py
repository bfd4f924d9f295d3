"""Take the no-overflow flags off arithmetic, and guard each shift whose count is not known to fit."""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.llvm import Editor, Function, Instruction, read, rewrite_functions
from kshim.ir.llvm.tokens import split

_ARITHMETIC = ("add", "sub", "mul")
_SHIFTS = ("shl", "lshr", "ashr")
_PROMISES = ("nsw", "nuw")


def _apply(text: str, kernel: Kernel) -> str:
    return rewrite_functions(read(text), _rewrite)


def _rewrite(function: Function) -> str:
    editor = Editor(function)
    for instruction in function.instructions:
        if instruction.opcode not in _ARITHMETIC + _SHIFTS:
            continue
        source = editor.source(instruction)
        head, opcode, tail = source.partition(f"= {instruction.opcode} ")
        while tail.startswith(_PROMISES):
            tail = tail[3:].lstrip()
        lines = _guarded(editor, instruction) if instruction.opcode in _SHIFTS else None
        if lines or head + opcode + tail != source:
            editor.replace(instruction, *(lines or [head + opcode + tail]))
    return editor.render()


def _guarded(editor: Editor, shift: Instruction) -> list[str] | None:
    """The lines for a scalar shift whose count may be too large."""
    first, second, *_ = split([token for token in shift.tokens if token not in (*_PROMISES, "exact")])
    if len(first) != 2 or len(second) != 1:
        return None
    (typ, value), (count,) = first, second
    width = int(typ[1:])
    if (count.isdigit() and int(count) < width) or count.startswith("%kshim."):
        return None
    fits, safe = editor.fresh(), editor.fresh()
    lines = [
        f"{fits} = icmp ult {typ} {count}, {width}",
        f"{safe} = select i1 {fits}, {typ} {count}, {typ} {width - 1}",
    ]
    if shift.opcode != "ashr":
        # Every bit has been shifted out, which is the same as shifting a zero.
        value, operand = editor.fresh(), value
        lines.append(f"{value} = select i1 {fits}, {typ} {operand}, {typ} 0")
    return [*lines, f"{shift.result} = {shift.opcode} {typ} {value}, {safe}"]


CURES = (Rewrite(_apply),)
