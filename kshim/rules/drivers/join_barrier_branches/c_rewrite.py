"""Find the branches round barriers at which the ways of the work-items do not first join."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from kshim.ir.opencl.accesses import is_place
from kshim.ir.opencl.barriers import LABELS, Barriers
from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.divergence import Divergence, loop_body, owner_of, runs_once
from kshim.ir.opencl.flow import JUMPS
from kshim.ir.opencl.tree import LOOPS, Node, Program, body
from kshim.rules.drivers.support.arms import (
    STORE,
    all_end_each_round,
    append_to_arm,
    arms_of,
    close_arm,
    close_round,
    end_of,
    is_skipped_by_all,
    last_of,
    statements_of,
)

_FREE_OPERATORS = ("<", ">", "<=", ">=", "==", "!=", "!", "&&", "||")


def changes(program: Program) -> Iterator[Change]:
    barriers = program.analysis(Barriers)
    for function in barriers.functions:
        divergence = program.analysis(Divergence)
        for node in program.inside(function):
            if node.kind not in ("IF_STMT", "SWITCH_STMT", *LOOPS):
                continue
            if (condition := _split_condition(program, node)) and not _is_joined(condition):
                yield Change(condition, "the condition", partial(_join, condition))
            if node.kind not in LOOPS and barriers.within(node):
                arms = arms_of(program, node)
                waiting = sum(any(map(barriers.within, arm)) for arm in arms)
                found = list(_open_arms(program, arms, are_siblings=waiting > 1))
                yield from found
                if len(found) == 1 and node.kind == "IF_STMT":
                    yield from _other_arm(program, arms, found[0].node)
            elif node.kind in LOOPS and _has_open_round(program, node):
                yield Change(node, "the loop", partial(close_round, node))
            elif barriers.within(node) and any(one.kind == "RETURN_STMT" for one in program.inside(node)):
                # A round's end leads to the return as well as to a barrier.
                yield from _open_arms(program, [[loop_body(node)]])
                yield from _bare_barriers(program, loop_body(node))
        # What follows an early return is an arm too.
        returns = (
            one
            for one in program.inside(function)
            if one.kind == "RETURN_STMT" and one not in divergence.cause
        )
        if (block := body(function)) and any(barriers.between(one.last, block.last) for one in returns):
            yield from _open_arms(program, [block.children])


def _open_arms(program: Program, arms: list[list[Node]], are_siblings: bool = False) -> Iterator[Change]:
    barriers, divergence = program.analysis(Barriers), program.analysis(Divergence)
    for arm in arms:
        last = last_of(arm[-1])
        if (last.kind in JUMPS and barriers.within(last)) or _is_case_with_open_loop(program, arm):
            continue
        end = end_of(arm)
        if are_siblings and (wait := _movable_barrier(program, arm)):
            end = wait.index - 1
        if divergence.parts_before(arm[0].index, end) and (
            divergence.is_reached_by_all(last) or _is_joined_arm(program, arm[0])
        ):
            yield Change(last, "the branch", partial(close_arm, last))


def _is_joined_arm(program: Program, arm: Node) -> bool:
    """Whether it always waits, and so has the whole group, under a condition that this rule hides from LLVM.

    LLVM might have dropped that branch, so the arm is closed even after a return that only some may take.
    """
    if arm.parent.kind != "IF_STMT" or not _split_condition(program, arm.parent):
        return False
    has_jump = any(one.kind in JUMPS for one in program.inside(arm))
    return not has_jump and not program.analysis(Barriers).ways_out(arm)


def _bare_barriers(program: Program, block: Node) -> Iterator[Change]:
    """PoCL can take the ways of a branch that comes straight after a barrier for separate regions."""
    for wait, following in pairwise(statements_of([block])):
        if program.analysis(Barriers).is_plain(wait) and following in program.analysis(Divergence).cause:
            yield Change(wait, "the barrier", partial(append_to_arm, wait, STORE))


def _other_arm(program: Program, arms: list[list[Node]], closed: Node) -> Iterator[Change]:
    """PoCL 6 can crash while it compiles, if one arm ends in a barrier and the other in plain code."""
    for last in (last_of(arm[-1]) for arm in arms):
        is_open = (
            last is not closed and last.kind not in JUMPS and not program.analysis(Barriers).is_plain(last)
        )
        if is_open and program.analysis(Divergence).is_reached_by_all(last):
            yield Change(last, "the branch", partial(close_arm, last))


def _movable_barrier(program: Program, arm: list[Node]) -> Node | None:
    """A barrier with no branch after it. LLVM can take it out of the arm, if another arm ends alike."""
    for statement in reversed(statements_of(arm)):
        statement = last_of(loop_body(statement)) if runs_once(statement) else statement
        if program.analysis(Barriers).is_plain(statement):
            return statement
        if program.analysis(Divergence).parts_before(statement.index, statement.last) or (
            statement.kind in LOOPS or program.analysis(Barriers).within(statement)
        ):
            break
    return None


def _has_open_round(program: Program, loop: Node) -> bool:
    """Whether the group can skip a barrier by `continue`, and its items part at the end of the other way."""
    block = loop_body(loop)
    waits = program.analysis(Barriers).within(block)
    if not waits or not is_skipped_by_all(program, loop, waits[-1]):
        return False
    return program.analysis(Divergence).parts_before(block.index, block.last) and all_end_each_round(
        program, loop
    )


def _is_case_with_open_loop(program: Program, arm: list[Node]) -> bool:
    """A case with no barrier, whose loop has a jump in it. With a barrier after it, PoCL 3.1 can abort."""
    if arm[0].kind not in LABELS or any(map(program.analysis(Barriers).within, arm)):
        return False
    jumps = (
        one for part in arm for one in program.inside(part) if one.kind in ("BREAK_STMT", "CONTINUE_STMT")
    )
    return any(owner_of(jump).kind in LOOPS and owner_of(jump).index > arm[0].index for jump in jumps)


def _split_condition(program: Program, statement: Node) -> Node | None:
    """A condition that decides on a barrier for the whole group, in steps that differ between its items."""
    barriers, divergence = program.analysis(Barriers), program.analysis(Divergence)
    condition = program.loop_condition(statement) if statement.kind in LOOPS else statement.children[0]
    if condition not in divergence.varying or condition is None:
        return None
    jumps = (one for one in program.inside(statement) if one.kind in JUMPS and statement.kind == "IF_STMT")
    if not (barriers.within(statement) or any(_skips_a_barrier(program, jump) for jump in jumps)):
        return None
    if divergence.cause.get(statement, statement) is not statement or barriers.within(condition):
        return None
    for node in program.inside(condition):
        chooses = node.operator in ("&&", "||") or node.kind == "CONDITIONAL_OPERATOR"
        if chooses and node.children[0] in divergence.varying:
            optional = program.nodes[node.children[1].index : node.last + 1]
            if not all(map(_is_free, optional)):
                return condition
    return None


def _skips_a_barrier(program: Program, jump: Node) -> bool:
    scope = program.function_of(jump) if jump.kind in ("RETURN_STMT", "GOTO_STMT") else owner_of(jump)
    # A `continue` skips only what follows it. A hidden condition on which the items really part goes wrong.
    start = scope.index if jump.kind == "BREAK_STMT" else jump.last
    return bool(program.analysis(Barriers).between(start, scope.last))


def _is_free(node: Node) -> bool:
    """LLVM works out a plain comparison ahead of its turn, and so makes one branch of the two itself."""
    if node.kind.endswith("_OPERATOR"):
        return node.operator in _FREE_OPERATORS
    return node.kind == "DECL_REF_EXPR" or not (node.kind == "CALL_EXPR" or is_place(node))


def _join(condition: Node, writer: Writer) -> None:
    """LLVM then makes one branch of it, and merges that with no other."""
    writer.wrap(condition, "(volatile int){!!(", ")}")


def _is_joined(condition: Node) -> bool:
    return condition.inner.kind == "COMPOUND_LITERAL_EXPR"
