"""Make the endangered stores of an LLVM module volatile."""

from kshim.core import journal
from kshim.ir.llvm import Editor, Function, Instruction, memory, read, rewrite_functions
from kshim.ir.llvm import operands as op
from kshim.ir.llvm.builder import Builder
from kshim.ir.llvm.types import Type, integer
from kshim.rules.drivers.support.narrow_stores import llvm_uses
from kshim.rules.drivers.support.narrow_stores.choice import endangered

_HALF = Type("float", "half", 16)


def rewrite(text: str, rule: str) -> str:
    if "store" not in text and "@llvm.mem" not in text:
        return text
    module = read(text)
    sites = set(endangered(llvm_uses.uses(module)))

    def protect(function: Function) -> str:
        editor = Editor(function)
        for one in function.instructions:
            if (function.name, one.start) in sites and (reason := _protect(editor, one)):
                line = text.count("\n", 0, module.ranges[function.name][0] + one.start) + 1
                journal.problem(rule, f"the store on line {line} is left: {reason}", line=line)
        return editor.render()

    return rewrite_functions(module, protect) if sites else text


def _protect(editor: Editor, one: Instruction) -> str | None:
    """Say why, if it cannot be done."""
    layout, builder = editor.function.layout, Builder(editor)
    if one.opcode == "store":
        value, pointer = op.typed(one)
        if layout.resolve(value.type).kind not in ("struct", "array"):
            editor.add_flag(one, "volatile")
            return None
        # IGC takes an aggregate apart without keeping `volatile`.
        alignment = one.tokens[one.tokens.index("align") :][:2] if "align" in one.tokens else ()
        target = builder.as_bytes(pointer, alignment)
        for (shift, _), part in zip(layout.leaves(value.type), builder.disassembled(value), strict=True):
            builder.store(target, shift, part, volatile=True)
    elif memory.is_copy(one):
        _copy(builder, *op.call(one)[1][:3])
    else:
        callee, (value, offset, pointer, *rounding) = op.call(one)
        name = llvm_uses.vector_store(callee)
        if name.endswith(("_rtz", "_rtp", "_rtn")) or any(mode.constant != 0 for mode in rounding):
            return "it rounds to half in a way that LLVM cannot"
        lanes = list(builder.disassembled(value))
        if "half" in name:
            lanes = [op.Operand(_HALF, builder.emit(f"fptrunc {lane} to half")) for lane in lanes]
        width = layout.size(lanes[0].type)
        step = width * (4 if len(lanes) == 3 and name.startswith("vstorea") else len(lanes))
        start = builder.as_bytes(pointer, ("align", str(width)))
        distance = builder.emit(f"mul {offset}, {step}")
        moved = builder.emit(f"getelementptr i8, {start}, {offset.type} {distance}")
        for number, lane in enumerate(lanes):
            builder.store(
                op.Operand(start.type, moved, start.attributes), number * width, lane, volatile=True
            )
    editor.replace(one, *builder.lines)
    return None


def _copy(builder: Builder, target: op.Operand, source: op.Operand, length: op.Operand) -> None:
    """In pieces as wide as the target's alignment allows. All reads come first, as the sides may overlap."""
    given, size = target.attributes, length.constant or 0
    widest = min(int(given[given.index("align") + 1]) if "align" in given else 1, 8)
    pieces, done = [], 0
    while done < size:
        width = min(widest, 1 << (size - done).bit_length() - 1)
        is_fill = source.type.kind != "pointer"
        value = (
            builder.joined([source] * width) if is_fill else builder.load(source, done, integer(8 * width))
        )
        pieces.append((done, value))
        done += width
    for shift, value in pieces:
        builder.store(target, shift, value, volatile=True)
