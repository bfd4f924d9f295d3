"""Read, analyse and edit LLVM IR as text, in any dialect from LLVM 14 to 22.

llvmlite's binding cannot edit, takes time in proportion to the module for each instruction that it prints,
and turns old syntax into its own. So kshim reads the text itself, and LLVM has the last word in `verify`.
"""

from collections.abc import Sequence
from itertools import zip_longest

from kshim.ir.graphs import postorder, reverse
from kshim.ir.llvm import limits
from kshim.ir.llvm.editor import Editor, rewrite_functions
from kshim.ir.llvm.reader import Block, Function, Instruction, Module, read
from kshim.ir.source import Place, SourceError

__all__ = ["Block", "Editor", "Function", "Instruction", "Module", "read", "rewrite_functions", "verify"]


def verify(text: str, options: Sequence[str] = ()) -> None:
    """Raise SourceError unless the LLVM that llvmlite carries accepts `text`."""
    import llvmlite.binding as llvm

    limits.check_brackets(text)
    # A context of its own: named types would otherwise be renamed in the host's next module.
    with llvm.create_context() as context:
        try:
            with llvm.parse_assembly(text, context) as module:
                module.verify()
        except RuntimeError as error:
            raise _explained(str(error)) from None


def edited_places(original: str, before: str, after: str, options: Sequence[str] = ()) -> list[Place]:
    """For each kernel, the line of `original` at which it or a helper first differs between the other two."""
    first, old, new = read(original), read(before), read(after)
    lines: dict[str, int] = {}
    line, counted = 1, 0
    for name, (start, _) in first.ranges.items():
        line, counted = line + original.count("\n", counted, start), start
        written, was, now = (module.source(name).split("\n") for module in (first, old, new))
        if was != now:
            changed = next(one for one, other in zip_longest(was, now) if one != other)
            lines[name] = line + (written.index(changed) if changed in written else 0)
    callers = reverse(first.callees)
    found: dict[str, Place] = {}
    for name, line in lines.items():
        for kernel in [one for one in postorder([name], callers) if first.is_kernel(one)] or [name]:
            found.setdefault(kernel, Place(kernel[1:].strip('"'), line=line))
    return list(found.values())


def _explained(message: str) -> SourceError:
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    for line in lines:
        place, found, cause = line.partition(": error: ")
        if found and place.startswith("<string>:"):
            return SourceError(cause, int(place.split(":")[1]))
    return SourceError(" ".join(lines[:3]))
