"""Move a `return` that follows the last barrier of a round behind its loop, which then needs no lockstep.

If one work-item returns there, a valid program begins no further round. So all end the loop together.
"""

from collections.abc import Iterator
from functools import partial

from kshim.ir.opencl.accesses import is_place
from kshim.ir.opencl.barriers import BARRIER, Barriers
from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.divergence import Divergence, loop_body
from kshim.ir.opencl.flow import JUMPS
from kshim.ir.opencl.tree import LOOPS, Node, Program, ancestors
from kshim.rules.drivers.rejoin_before_return.c_rewrite import triggers
from kshim.rules.drivers.support.opening_barrier import add_opening_barrier


def changes(program: Program) -> Iterator[Change]:
    barriers, divergence = program.analysis(Barriers), program.analysis(Divergence)
    holders = (
        next((one for one in ancestors(jump) if one.kind in LOOPS), None) for jump in triggers(program)
    )
    for loop in dict.fromkeys(filter(None, holders)):
        block, condition = loop_body(loop), program.loop_condition(loop)
        if loop.kind != "FOR_STMT" or loop.parent.parent.kind != "FUNCTION_DECL" or condition is None:
            continue
        if barriers.ways_out(block) or divergence.doubt_before(loop) or not _has_harmless_head(program, loop):
            continue
        jumps = [one for one in program.inside(block) if one.kind in JUMPS]
        if all(_ends_round(program, loop, jump) for jump in jumps):
            yield Change(jumps[0], "the return", partial(_move, loop, condition, jumps))


def _has_harmless_head(program: Program, loop: Node) -> bool:
    """Whether an item that has returned may still run the test and the step."""
    for node in program.nodes[loop.children[0].last + 1 : loop_body(loop).index]:
        if node.kind == "CALL_EXPR" or node.operator in ("/", "/=", "%", "%="):
            return False
        if is_place(node) and not (node.kind == "DECL_REF_EXPR" and node.type.is_private):
            return False
    return len(loop.children) == 4


def _ends_round(program: Program, loop: Node, jump: Node) -> bool:
    is_plain = jump.kind == "RETURN_STMT" and not jump.children
    is_own = next(one for one in ancestors(jump) if one.kind in LOOPS) is loop
    if not (is_plain and is_own and jump in program.analysis(Divergence).cause):
        return False
    statement = next((one for one in ancestors(jump) if one.parent is loop_body(loop)), loop)
    return not program.analysis(Barriers).between(statement.index, loop.last)


def _move(loop: Node, condition: Node, returns: list[Node], writer: Writer) -> None:
    gone, label = f"kshim_gone{loop.index}", f"round_end_kshim{loop.index}"
    writer.declare(writer.program.function_of(loop), f"int {gone} = 0;")
    add_opening_barrier(writer, loop)
    for jump in returns:
        writer.edits.replace(writer.statement(jump), f"{{ {gone} = 1; goto {label}; }}")
    # OpenCL C 1.1 has no `!` for floats.
    writer.wrap(condition, f"!{gone} & ((", ") != 0)")
    writer.edits.wrap(writer.statement(loop_body(loop)), "{ ", f" {label}: {BARRIER}; }}")
    writer.edits.wrap(writer.statement(loop), "", f" {BARRIER}; if ({gone}) return;", rank=1)
