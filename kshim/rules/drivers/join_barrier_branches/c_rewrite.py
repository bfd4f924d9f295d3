"""Find the branches round barriers at which the ways of the work-items do not first join."""

from collections.abc import Iterator
from functools import partial

from kshim.ir.opencl.accesses import is_place
from kshim.ir.opencl.barriers import BARRIER, END, LABELS, Barriers
from kshim.ir.opencl.changes import Change, Writer
from kshim.ir.opencl.divergence import Divergence, loop_body, owner_of
from kshim.ir.opencl.flow import JUMPS
from kshim.ir.opencl.tree import LOOPS, Node, Program, body
from kshim.rules.drivers.support.opening_barrier import add_opening_barrier

_FREE_OPERATORS = ("<", ">", "<=", ">=", "==", "!=", "!", "&&", "||")


def changes(program: Program) -> Iterator[Change]:
    barriers = program.analysis(Barriers)
    for function in barriers.functions:
        divergence = program.analysis(Divergence)
        for node in program.inside(function):
            if node.kind not in ("IF_STMT", "SWITCH_STMT", *LOOPS):
                continue
            if (condition := _split_condition(program, node)) and not _is_joined(condition):
                yield Change(condition, "the condition", partial(_join_condition, condition))
            if node.kind not in LOOPS and barriers.within(node):
                yield from _open_arms(program, _arms(program, node))
            elif barriers.within(node) and any(one.kind == "RETURN_STMT" for one in program.inside(node)):
                # A round's end leads to the return as well as to a barrier.
                yield from _open_arms(program, [[loop_body(node)]])
        # What follows an early return is an arm too.
        returns = (
            one
            for one in program.inside(function)
            if one.kind == "RETURN_STMT" and one not in divergence.cause
        )
        if (block := body(function)) and any(barriers.between(one.last, block.last) for one in returns):
            yield from _open_arms(program, [block.children])


def _arms(program: Program, branch: Node) -> list[list[Node]]:
    """The statements of each arm."""
    if branch.kind == "IF_STMT":
        return [[arm] for arm in branch.children[1:]]
    arms: list[list[Node]] = [[]]
    for statement in branch.children[-1].children:
        arms[-1].append(statement)
        if END not in program.analysis(Barriers).ways_out(statement) and _last(statement).kind in JUMPS:
            arms.append([])
    return [arm for arm in arms if arm]


def _last(statement: Node) -> Node:
    while statement.kind in ("COMPOUND_STMT", *LABELS) and statement.children:
        statement = statement.children[-1]
    return statement


def _open_arms(program: Program, arms: list[list[Node]]) -> Iterator[Change]:
    barriers, divergence = program.analysis(Barriers), program.analysis(Divergence)
    for arm in arms:
        last = _last(arm[-1])
        is_jump = last.kind in JUMPS
        end = last.index - 1 if is_jump else last.last
        if (is_jump and barriers.within(last)) or _is_case_with_open_loop(program, arm):
            continue
        if divergence.parts_before(arm[0].index, end) and divergence.is_reached_by_all(last):
            yield Change(last, "the branch", partial(_close_arm, last))


def _is_case_with_open_loop(program: Program, arm: list[Node]) -> bool:
    """A case with no barrier, whose loop has a jump in it. With a barrier after it, PoCL 3.1 can abort."""
    if arm[0].kind not in LABELS or any(map(program.analysis(Barriers).within, arm)):
        return False
    jumps = (
        one for part in arm for one in program.inside(part) if one.kind in ("BREAK_STMT", "CONTINUE_STMT")
    )
    return any(owner_of(jump).kind in LOOPS and owner_of(jump).index > arm[0].index for jump in jumps)


def _close_arm(last: Node, writer: Writer) -> None:
    add_opening_barrier(writer, last)
    before, after = (f"{BARRIER}; ", "") if last.kind in JUMPS else ("", f" {BARRIER};")
    # Braces would end a declaration's scope, and it is in a block anyway.
    braces = ("", "") if last.parent.kind == "COMPOUND_STMT" else ("{ ", " }")
    writer.edits.wrap(writer.statement(last), braces[0] + before, after + braces[1])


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
    start = jump.last if scope.kind == "FUNCTION_DECL" else scope.index
    return bool(program.analysis(Barriers).between(start, scope.last))


def _is_free(node: Node) -> bool:
    """LLVM works out a plain comparison ahead of its turn, and so makes one branch of the two itself."""
    if node.kind.endswith("_OPERATOR"):
        return node.operator in _FREE_OPERATORS
    return node.kind == "DECL_REF_EXPR" or not (node.kind == "CALL_EXPR" or is_place(node))


def _is_joined(condition: Node) -> bool:
    return condition.inner.kind == "COMPOUND_LITERAL_EXPR"


def _join_condition(condition: Node, writer: Writer) -> None:
    writer.wrap(condition, "(volatile int){!!(", ")}")
