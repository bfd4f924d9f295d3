"""Copy the rest of a kernel for a group that no work-item leaves, so that it need not run in lockstep.

If one does leave, a valid program comes to no barrier after that. So the other way needs none.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, takewhile

from kshim.ir.opencl.barriers import BARRIER, BARRIERS, Barriers
from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.divergence import Divergence
from kshim.ir.opencl.tree import LOOPS, VARIABLES, Node, Program, Span, ancestors
from kshim.ir.opencl.units import called_elsewhere
from kshim.rules.drivers.rejoin_before_return.c_rewrite import triggers

_BY_PLACE = frozenset({"__LINE__", "__COUNTER__", "__builtin_LINE", "__builtin_COLUMN"})


def changes(program: Program) -> Iterator[Change]:
    barriers = program.analysis(Barriers)
    firsts = {program.function_of(jump): jump for jump in reversed(triggers(program))}
    for kernel, jump in firsts.items():
        is_called = kernel in program.uses or kernel in called_elsewhere(program)
        if is_called or not program.is_kernel(kernel) or not (guards := _guards(program, jump)):
            continue
        waits = barriers.between(jump.last, kernel.last)
        if not all(_only_waits(program, one) for one in waits) or barriers.follows(guards[-1]):
            continue
        later = (one for one in _returns(program, [kernel]) if one.index > guards[-1].last)
        if any(one in program.analysis(Divergence).cause for one in later):
            continue  # the copy itself would run in lockstep
        is_looped = any(one.kind in LOOPS for call in waits for one in ancestors(call))
        if is_looped and (rest := _rest(program, guards[-1])):
            yield Change(jump, "the return", partial(_copy, guards, rest))


def _only_waits(program: Program, call: Node) -> bool:
    """Whether it can be left out: it gives no value, and waits for the whole group."""
    return call.name in (*BARRIERS, "wait_group_events") and not program.target(call)


def _guards(program: Program, jump: Node) -> list[Node]:
    """The statements of the kernel's own block from this return to the last before the next barrier.

    After a `switch` with barriers PoCL 6 can crash on the copy, so none may come first.
    """
    barriers, kernel = program.analysis(Barriers), program.function_of(jump)
    first = next(one for one in ancestors(jump) if one.parent.parent is kernel)
    if program.analysis(Divergence).doubt_before(first) or any(
        one.kind == "SWITCH_STMT" and barriers.within(one)
        for one in program.nodes[kernel.index : first.index]
    ):
        return []
    statements = first.parent.children[first.parent.children.index(first) :]
    guards = list(takewhile(lambda one: not barriers.within(one), statements))
    while guards and not _returns(program, guards[-1:]):
        guards.pop()
    return [] if any(one.children for one in _returns(program, guards)) else guards


def _returns(program: Program, statements: list[Node]) -> list[Node]:
    return [one for statement in statements for one in program.inside(statement) if one.kind == "RETURN_STMT"]


def _rest(program: Program, test: Node) -> str:
    """What follows the test, on one line, if it means the same there."""
    for node in program.inside(test.parent.parent):
        is_own = node.kind == "VAR_DECL" and node.index > test.index and not node.type.is_private
        if (
            is_own
            or (node.kind in ("STRUCT_DECL", "UNION_DECL") and node.index > test.index)
            or node.kind in ("LABEL_STMT", "StmtExpr")
            or (node.kind in VARIABLES and node.name in ("kshim_left", "barrier"))
        ):
            return ""
    block, last = program.span(test.parent), program.span(test)
    if last.file != block.file:
        return ""
    tokens, recorded = program.tokens(Span(block.file, last.end, block.end)), program.with_directives
    words = [one.text for one in tokens]
    in_macros = (word for one in recorded.cursors("MACRO_DEFINITION") for word in recorded.spellings(one))
    if words[-1:] != ["}"] or {"#", "%:", *_BY_PLACE} & {*words} or not _BY_PLACE.isdisjoint(in_macros):
        return ""
    # A macro that makes a string of its argument shows where there are spaces.
    return "".join(one.text + " " * (one.span.end < after.span.start) for one, after in pairwise(tokens))


def _copy(guards: list[Node], rest: str, writer: Writer) -> None:
    program = writer.program
    kernel, (first, last) = program.function_of(guards[0]), map(writer.statement, (guards[0], guards[-1]))
    for call in program.analysis(Barriers).between(guards[-1].last, kernel.last):
        writer.edits.replace(writer.span(call), "(void)0")
    writer.declare(kernel, "local int kshim_left; int kshim_gone = 0;")
    # With plain stores, LLVM would give each work-item a variable of its own.
    left = "*(volatile local int *)&kshim_left"
    for jump in _returns(program, guards):
        writer.edits.replace(writer.statement(jump), f"{{ {left} = kshim_gone = 1; goto guard_end_kshim; }}")
    writer.edits.wrap(
        Span(first.file, first.start, last.end),
        f"{left} = 0; {BARRIER}; ",
        f" guard_end_kshim: {BARRIER}; if (!kshim_left) {{ {rest} return; }} if (kshim_gone) return;",
        rank=1,
    )
