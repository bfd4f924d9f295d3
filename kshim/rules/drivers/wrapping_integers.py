"""Integers wrap around, and a shift by the width or more shifts out every bit, as in NumPy.

Numba tells LLVM that signed arithmetic never overflows, and passes shift counts on as they are. LLVM then
folds `x + 1 < x` to false, and a count of 64 or more gives whatever the processor does. Such promises also
let LLVM simplify loops, and programs may rely on the masked count, so the rule is off until enabled.

Before::

    %sum = add nsw i64 %x, 1
    %low = ashr i64 %x, %n

After::

    %sum = add i64 %x, 1
    %fits = icmp ult i64 %n, 64
    %count = select i1 %fits, i64 %n, i64 63
    %low = ashr i64 %x, %count

Only results that LLVM left undefined change. Shifts of LLVM vectors are left alone.

To avoid it: Test before the operation that may overflow, as in `x == np.iinfo(np.int64).max`.
"""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.llvm import Editor, Function, Instruction, read, rewrite_functions
from kshim.ir.llvm.tokens import split

ID = "wrapping-integers"
GROUP = "opt-in"
BY_DESIGN = True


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


CURES = {"llvm": (Rewrite(_apply),)}
