"""Make one access to memory volatile in OpenCL C."""

from kshim.ir.opencl.accesses import holder, is_lane
from kshim.ir.opencl.changes import Writer
from kshim.ir.opencl.tree import Node

# `__typeof__` keeps the address space, and also serves types that have no name.
_MACRO = "#define kshim_volatile(place) (*(volatile __typeof__(place) *)&place)"


def whole_place(place: Node) -> Node:
    """A lane has no address, so it stands for its vector."""
    while (vector := holder(place)) and (is_lane(place) or vector.type.kind == "EXTVECTOR"):
        if vector.type.is_pointer:
            break
        place = vector
    return place


def define(writer: Writer) -> None:
    writer.edits.prepend(_MACRO)


def make_volatile(place: Node, writer: Writer) -> None:
    define(writer)
    writer.wrap(whole_place(place), "kshim_volatile((", "))")
