"""Make one access to memory volatile in OpenCL C."""

from kshim.ir.opencl.accesses import holder, is_place
from kshim.ir.opencl.changes import Writer
from kshim.ir.opencl.tree import Node
from kshim.ir.opencl.types import CType
from kshim.ir.opencl.uses import is_lane

# `__typeof__` keeps the address space, and also serves types that have no name.
_MACRO = "#define kshim_volatile(place) (*(volatile __typeof__(place) *)&place)"


def whole_place(place: Node) -> Node:
    """A lane has no address, so it stands for its vector."""
    while (vector := holder(place)) and (is_lane(place) or vector.type.kind == "EXTVECTOR"):
        if vector.type.is_pointer:
            break
        place = vector
    return place


def whole_type(place: Node) -> CType:
    """The type of the `whole_place`. The vector of `p->x` has no expression of its own."""
    whole = whole_place(place)
    return whole.children[0].type.pointee if is_lane(whole) else whole.type


def define(writer: Writer) -> None:
    writer.edits.prepend(_MACRO)


def make_volatile(place: Node, writer: Writer) -> None:
    define(writer)
    whole = packed_holder(place) or whole_place(place)
    if is_lane(whole):
        whole = whole.children[0].inner  # the pointer of `p->x`
    if whole.type.is_pointer and whole is not place:
        writer.wrap(whole, "(&kshim_volatile((*(", "))))")
    else:
        writer.wrap(whole, "kshim_volatile((", "))")


def packed_holder(place: Node) -> Node | None:
    """The outermost packed struct that a place lies in, or the pointer to it.

    A pointer to the member itself would promise an alignment that the member lacks.
    """
    found = None
    while is_place(place) and (inner := holder(place)):
        if place.kind == "MEMBER_REF_EXPR":
            record, needed = inner.type.pointee if inner.type.is_pointer else inner.type, place.type.alignment
            found = inner if record.alignment < needed or place.field_offset % needed else found
        if inner.type.is_pointer:
            break
        place = inner
    return found
