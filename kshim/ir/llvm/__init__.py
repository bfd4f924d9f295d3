"""Read, analyse and edit LLVM IR as text, in any dialect from LLVM 14 to 22.

llvmlite's binding cannot edit, takes time in proportion to the module for each instruction that it prints,
and turns old syntax into its own. So kshim reads the text itself, and LLVM has the last word in `verify`.
"""

from __future__ import annotations

from collections.abc import Sequence

from kshim.ir.llvm.editor import Editor, rewrite_functions
from kshim.ir.llvm.reader import Block, Function, Instruction, Module, read
from kshim.ir.source import SourceError

__all__ = ["Block", "Editor", "Function", "Instruction", "Module", "read", "rewrite_functions", "verify"]


def verify(text: str, options: Sequence[str] = ()) -> None:
    """Raise SourceError unless the LLVM that llvmlite carries accepts `text`."""
    import llvmlite.binding as llvm

    # A context of its own: named types would otherwise be renamed in the host's next module.
    with llvm.create_context() as context:
        try:
            with llvm.parse_assembly(text, context) as module:
                module.verify()
        except RuntimeError as error:
            raise _explained(str(error)) from None


def _explained(message: str) -> SourceError:
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    for line in lines:
        place, found, cause = line.partition(": error: ")
        if found and place.startswith("<string>:"):
            return SourceError(cause, int(place.split(":")[1]))
    return SourceError(" ".join(lines[:3]))
