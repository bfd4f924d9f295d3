"""Find the narrow stores that need not each be volatile: those that fill a word, or that LLVM drops."""

from collections.abc import Container, Iterator, Sequence

from kshim.ir.opencl.accesses import Access, holder
from kshim.ir.opencl.tree import Node, Program
from kshim.rules.drivers.support import volatile
from kshim.rules.drivers.support.narrow_stores.choice import Use

_AHEAD = 16
"""How many of the uses after a store are looked at."""
_NUMBERS = ("char", "uchar", "short", "ushort", "char2", "uchar2")


def overwritten(program: Program, uses: Sequence[Use[Access]]) -> set[Access]:
    """Those that a wide store replaces before anything can read them."""
    dead: set[Access] = set()
    for at in reversed(range(len(uses))):
        first = uses[at]
        for use in _following(program, uses, at) if first.narrow_parts else ():
            covers = use.offset <= first.offset and first.offset + first.size <= use.offset + use.size
            if use.site.reads and use.site not in dead:
                break
            if covers and not use.narrow_parts and not use.site.node.type.is_volatile:
                dead.add(first.site)
                break
    return dead


def words(
    program: Program, uses: Sequence[Use[Access]], chosen: Container[Access]
) -> Iterator[list[Use[Access]]]:
    """Runs of statements that set each byte of 4, or else of 2, in order."""
    taken: set[Use[Access]] = set()
    for at, first in enumerate(uses):
        if first in taken or first.site not in chosen or not _is_plain(first):
            continue
        run, size = [first], first.size
        for use in _following(program, uses, at):
            if use.site not in chosen or not _is_plain(use) or use.offset != first.offset + size or size >= 4:
                break
            run, size = [*run, use], size + use.size
        while size not in (0, 2, 4):
            size -= run.pop().size
        if len(run) > 1:
            taken.update(run)
            yield run


def alignment(place: Node, shift: int) -> int:
    """That of the address `shift` bytes before a place."""
    known, offset = place.type.alignment, -shift
    if place.kind == "MEMBER_REF_EXPR" and (inner := holder(place)):
        known = (inner.type.pointee if inner.type.is_pointer else inner.type).alignment
        offset += place.field_offset
    return min(known, offset & -offset or known)


def _is_plain(use: Use[Access]) -> bool:
    """Whether it is a whole statement `place = number;`."""
    place, write = use.site.node, use.site.write
    if not write or write.operator != "=" or write.parent.kind != "COMPOUND_STMT":
        return False
    is_whole = volatile.whole_place(place) is place and not volatile.packed_holder(place)
    is_number = place.type.builtin_name in _NUMBERS and not place.is_bit_field
    return is_whole and is_number and write.parent.parent.kind != "StmtExpr"


def _following(program: Program, uses: Sequence[Use[Access]], at: int) -> Iterator[Use[Access]]:
    """The next stores from the same base, for as long as nothing else can touch that memory."""
    first = uses[at]
    if not (first.address and (write := first.site.write)):
        return
    for use in uses[at + 1 : at + 1 + _AHEAD]:
        between = program.nodes[write.last + 1 : (use.site.write or use.site.node).last + 1]
        if use.block != first.block or any(_may_touch(program, one, first.site) for one in between):
            return
        if use.writes and use.address and use.address[0] == first.address[0]:
            yield use
        elif use.site.may_overlap(first.site):
            return


def _may_touch(program: Program, node: Node, store: Access) -> bool:
    """Whether it may reach the store's memory and be no `Use`, as the name of a private variable is not."""
    if node.kind != "DECL_REF_EXPR":
        return node.kind == "StmtExpr" or (node.kind == "CALL_EXPR" and not _asks_for_an_id(program, node))
    if store.space not in ("private", "generic") or node.type.is_pointer or node.type.is_array:
        return False
    return node.outer.parent.kind != "MEMBER_REF_EXPR" and not store.owners.isdisjoint(
        [None, program.target(node)]
    )


def _asks_for_an_id(program: Program, call: Node) -> bool:
    return call.name.startswith("get_") and program.target(call) is None
