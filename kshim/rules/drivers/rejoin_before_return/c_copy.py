"""Copy the rest of a kernel for a group that no work-item leaves, so that it need not run in lockstep.

If one does leave, a valid program comes to no barrier after that. So the other way needs none.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from kshim.ir.opencl.barriers import BARRIER, Barriers
from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.divergence import Divergence
from kshim.ir.opencl.tree import LOOPS, VARIABLES, Node, Program, Span
from kshim.ir.opencl.units import called_elsewhere
from kshim.rules.drivers.rejoin_before_return.c_rewrite import may_pass_all_barriers, triggers
from kshim.rules.drivers.support.arms import last_of

_BY_PLACE = frozenset({"__LINE__", "__COUNTER__", "__builtin_LINE", "__builtin_COLUMN"})


def changes(program: Program) -> Iterator[Change]:
    firsts = {program.function_of(jump): jump for jump in reversed(triggers(program))}
    for kernel, jump in firsts.items():
        test = program.analysis(Divergence).cause[jump]
        is_called = kernel in program.uses or kernel in called_elsewhere(program)
        if is_called or not program.is_kernel(kernel) or not _is_plain_guard(program, test, jump):
            continue
        if any(map(program.target, program.analysis(Barriers).between(jump.last, kernel.last))):
            continue
        if may_pass_all_barriers(program, jump) and (rest := _rest(program, test)):
            yield Change(jump, "the return", partial(_copy, test, jump, rest))


def _is_plain_guard(program: Program, test: Node, jump: Node) -> bool:
    """Whether it is `if (c) { ...; return; }` in the kernel's own block, which the whole group comes to.

    After a `switch` with barriers PoCL 6 can crash on the copy, so no barrier or loop may come first.
    """
    if test.kind != "IF_STMT" or len(test.children) != 2 or test.parent.parent.kind != "FUNCTION_DECL":
        return False
    before = program.nodes[test.parent.index : test.last + 1]
    if program.analysis(Barriers).between(test.parent.index, test.last) or any(
        one.kind in LOOPS for one in before
    ):
        return False
    returns = [one for one in program.inside(test) if one.kind == "RETURN_STMT"]
    is_last = returns == [last_of(test.children[1])] and not jump.children
    return is_last and not program.analysis(Divergence).doubt_before(test)


def _rest(program: Program, test: Node) -> str:
    """What follows the test, on one line, if it means the same there."""
    for node in program.inside(test.parent.parent):
        is_own = node.kind == "VAR_DECL" and node.index > test.index and not node.type.is_private
        if (
            is_own
            or (node.kind in ("STRUCT_DECL", "UNION_DECL") and node.index > test.index)
            or node.kind == "LABEL_STMT"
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


def _copy(test: Node, jump: Node, rest: str, writer: Writer) -> None:
    kernel = writer.program.function_of(test)
    for call in writer.program.analysis(Barriers).between(jump.last, kernel.last):
        writer.edits.replace(writer.span(call), "(void)0")
    writer.declare(kernel, "local int kshim_left; int kshim_gone = 0;")
    # With plain stores, LLVM would give each work-item a variable of its own.
    left = "*(volatile local int *)&kshim_left"
    writer.edits.replace(writer.statement(jump), f"{left} = kshim_gone = 1;")
    writer.edits.wrap(
        writer.statement(test),
        f"{left} = 0; {BARRIER}; ",
        f" {BARRIER}; if (!kshim_left) {{ {rest} return; }} if (kshim_gone) return;",
    )
