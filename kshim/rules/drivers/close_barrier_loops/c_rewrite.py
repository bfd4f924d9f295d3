"""Find the loops with barriers whose rounds can end in a branch that parts the work-items."""

from functools import partial

from kshim.ir.opencl.barriers import BARRIER, Barriers, is_optional
from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.divergence import Divergence, loop_body
from kshim.ir.opencl.flow import JUMPS
from kshim.ir.opencl.tree import LOOPS, Node, Program
from kshim.ir.opencl.uses import is_addressed
from kshim.rules.drivers.support.arms import all_end_each_round, statements_of

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_FREE = ("DECL_REF_EXPR", "INTEGER_LITERAL", "PAREN_EXPR", "UNEXPOSED_EXPR")
_SHORT_TEST = 4
"""Operators. LLVM moves up to 16 instructions, among which are conversions and loads."""


def changes(program: Program) -> list[Change]:
    barriers = program.analysis(Barriers)
    loops = [
        node
        for function in barriers.functions
        for node in program.inside(function)
        if node.kind in LOOPS and barriers.within(node) and not _is_closed(barriers, node)
    ]
    return [
        Change(loop, "the loop", partial(_close, loop))
        for loop in loops
        if not _keeps_last_barrier(program, loop)
        and _can_part(program, loop)
        and all_end_each_round(program, loop)
    ]


def _is_closed(barriers: Barriers, loop: Node) -> bool:
    head = (part for part in loop.children if part is not loop_body(loop))
    return any(barriers.is_plain(call) for part in head for call in barriers.within(part))


def _can_part(program: Program, loop: Node) -> bool:
    """Whether work-items take different ways after a round's last barrier.

    LLVM can merge a barrier that ends the round with one before the loop, so that one does not count.
    """
    barriers, divergence = program.analysis(Barriers), program.analysis(Divergence)
    end = loop_body(loop).last
    for call in reversed(barriers.within(loop_body(loop))):
        end = call.index - 1 if call.last == end and barriers.is_plain(call) else end
    return divergence.parts_before(loop_body(loop).index, end)


def _keeps_last_barrier(program: Program, loop: Node) -> bool:
    """Whether each round ends in a barrier, which a test or a step after it keeps from being merged."""
    statements = statements_of([loop_body(loop)])
    if not statements or not program.analysis(Barriers).is_plain(statements[-1]):
        return False
    if any(one.kind in (*JUMPS, "LABEL_STMT") for one in program.inside(loop)):
        return False
    condition = program.loop_condition(loop)
    return condition is not None and (_moves_to_the_end(program, condition) or _steps_last(program, loop))


def _moves_to_the_end(program: Program, condition: Node) -> bool:
    """LLVM puts a short test at the end of the round. It moves no call, not even of `get_local_size`."""
    nodes = program.inside(condition)
    if any(one.kind in ("CALL_EXPR", "StmtExpr") or is_optional(one) for one in nodes):
        return False
    work = (one for one in nodes if one.kind not in _FREE)
    return sum(1 for _ in work) <= _SHORT_TEST


def _steps_last(program: Program, loop: Node) -> bool:
    """Whether it is `for (i = 0; ...; i++)` and only compares `i`. LLVM reuses an earlier `i + 1`."""
    if loop.kind != "FOR_STMT" or len(loop.children) != 4 or loop.children[2].operator != "++":
        return False
    start, _, step, _ = loop.children
    counter = program.target(step.children[0]) if step.children[0].kind == "DECL_REF_EXPR" else None
    if counter is None or not counter.type.is_private or any(map(is_addressed, program.uses[counter])):
        return False
    if start.operator == "=" and program.target(start.children[0]) is counter:
        first: Node | None = start.children[1]
    else:
        first = counter.initializer if start.contains(counter) else None
    uses = (one for one in program.uses[counter] if one.index > start.last and not step.contains(one))
    is_compared = all(one.outer.parent.operator in _COMPARISONS for one in uses)
    return first is not None and first.constant is not None and is_compared


def _close(loop: Node, writer: Writer) -> None:
    """The barrier goes where `continue` leads too."""
    if loop.kind == "DO_STMT":
        return writer.wrap(loop.children[1], f"{BARRIER}, ", "")
    keyword, opening, *semicolons, closing = (token.span for token in writer.loop_head(loop))
    if semicolons:
        last = loop.children[-2:-1]
        has_step = last and writer.program.span(last[0]).start >= semicolons[1].end
        writer.edits.insert_after(semicolons[1], f" {BARRIER}{',' * bool(has_step)}")
    else:
        writer.edits.replace(keyword, "for")
        writer.edits.insert_after(opening, "; ")
        writer.edits.insert_before(closing, f"; {BARRIER}")
