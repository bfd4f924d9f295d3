"""The rule on LLVM IR. A flag in an alloca gets volatile accesses; one in a phi first gets an alloca."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.graphs import postorder
from kshim.ir.llvm import Editor, Function, Instruction, read
from kshim.ir.llvm import operands as op
from kshim.ir.source import splice
from kshim.rules.drivers.volatile_loop_flags import named
from kshim.rules.drivers.volatile_loop_flags.llvm_flags import Flags, Slot


def apply(text: str, kernel: Kernel) -> str:
    module = read(text)
    flags = Flags(module)
    accesses: dict[str, set[int]] = {}
    for slot in [*flags.slots(), *_marked(flags, named.marks())]:
        for function, access in flags.accesses(slot):
            if "volatile" not in op.flags(access):
                accesses.setdefault(function.name, set()).add(access.start)
    edits = []
    for name, span in module.ranges.items():
        function, phis = flags.function(name), flags.phis(name)
        if phis or name in accesses:
            editor = Editor(function)
            for instruction in function.instructions:
                if instruction.start in accesses.get(name, ()):
                    editor.add_flag(instruction, "volatile", after="atomic")
            for phi in phis:
                _through_memory(editor, phi)
            edits.append((*span, editor.render()))
    return splice(text, edits)


def _through_memory(editor: Editor, phi: Instruction) -> None:
    """The paths have met at the phi, and the optimiser cannot see through what follows it."""
    function = editor.function
    of = op.incoming(phi)[0]
    stored = "i8" if of.bits == 1 else of.text
    slot, merged, loaded = editor.fresh(), editor.fresh(), editor.fresh()
    space = function.layout.alloca_space
    pointer = f"{function.layout.pointer_to(stored, space)} {slot}"
    editor.insert_before(
        function.blocks[0].first, f"{slot} = alloca {stored}" + f", addrspace({space})" * bool(space)
    )
    editor.replace(phi, f"{merged} ={editor.source(phi).partition('=')[2]}")
    lines = [f"store volatile {stored} {merged}, {pointer}", f"{loaded} = load volatile {stored}, {pointer}"]
    if of.bits == 1:
        wide, narrow = editor.fresh(), editor.fresh()
        lines = [f"{wide} = zext i1 {merged} to i8", lines[0].replace(f"{merged},", f"{wide},"), lines[1]]
        lines, loaded = [*lines, f"{narrow} = icmp ne i8 {loaded}, 0"], narrow
    editor.insert_before(phi.block.first, *lines)
    editor.substitute(str(phi.result), loaded)


def _marked(flags: Flags, marks: list[named.Mark]) -> Iterator[Slot]:
    if not marks:
        return
    functions = [flags.function(name) for name in flags.module.ranges]
    callees = {function.name: _callees(function, flags) for function in functions}
    for mark in marks:
        for kernel in (name for name in callees if fnmatchcase(name[1:].strip('"'), mark.kernel)):
            # clang keeps a parameter in an alloca of this second name.
            names = (f"%{mark.variable}", f"%{mark.variable}.addr")
            found = [
                Slot(function, name)
                for function in postorder([kernel], callees)
                for name in names
                if (alloca := flags.function(function).definitions.get(name)) and alloca.opcode == "alloca"
            ]
            if not found:
                named.report_missing(mark, kernel[1:])
            yield from found


def _callees(function: Function, flags: Flags) -> list[str]:
    called = (op.call(one)[0] for one in function.instructions if one.opcode == "call")
    return [name for name in called if name in flags.module.ranges]


CURES = (Rewrite(apply),)
