"""Tell the user of a trigger that a rule found in OpenCL C and could not rewrite."""

from kshim.core import journal
from kshim.ir.opencl.tree import Node, Program


def left(rule: str, program: Program, node: Node, what: str, reason: object, warn: bool = True) -> None:
    """One event for each kernel that runs `node`."""
    for place in program.places([node]):
        line = f"line {place.line} of {place.file}" if place.file else f"line {place.line}"
        record = journal.problem if warn else journal.note
        record(rule, f"{what} on {line} is left: {reason}", place.kernel, file=place.file, line=place.line)
