"""The arms of a branch, and the barrier that makes the work-items join before one ends.

PoCL copies what follows a branch with a barrier once for each way into it, and keeps only the way of the
group's first item. So each arm must be left by one way alone.
"""

from kshim.ir.opencl.barriers import BARRIER, END, LABELS, Barriers
from kshim.ir.opencl.changes import Writer
from kshim.ir.opencl.divergence import Divergence, loop_body, owner_of
from kshim.ir.opencl.flow import JUMPS
from kshim.ir.opencl.tree import Node, Program, ancestors
from kshim.rules.drivers.support.opening_barrier import add_opening_barrier

STORE = "(void)(volatile int){0};"
"""A statement that does nothing, and that LLVM can neither drop nor move past a barrier."""
# LLVM moves a barrier that ends two arms to the place where they meet.
CLOSE = f"{BARRIER}; {STORE} {BARRIER};"


def arms_of(program: Program, branch: Node) -> list[list[Node]]:
    """The statements of each arm."""
    if branch.kind == "IF_STMT":
        return [[arm] for arm in branch.children[1:]]
    arms: list[list[Node]] = [[]]
    for statement in branch.children[-1].children:
        arms[-1].append(statement)
        if END not in program.analysis(Barriers).ways_out(statement) and last_of(statement).kind in JUMPS:
            arms.append([])
    return [arm for arm in arms if arm]


def statements_of(arm: list[Node]) -> list[Node]:
    """With blocks and labels opened, and without the jump that ends the arm."""
    found, pending = [], arm[::-1]
    while pending:
        node = pending.pop()
        if node.kind in ("COMPOUND_STMT", *LABELS):
            pending += node.children[-1:] if node.kind in LABELS else node.children[::-1]
        else:
            found.append(node)
    return found[:-1] if found and found[-1].kind in JUMPS else found


def last_of(statement: Node) -> Node:
    while statement.kind in ("COMPOUND_STMT", *LABELS) and statement.children:
        statement = statement.children[-1]
    return statement


def end_of(arm: list[Node]) -> int:
    """The index of its last node, before the jump that ends it."""
    last = last_of(arm[-1])
    return last.index - 1 if last.kind in JUMPS else last.last


def close_arm(last: Node, writer: Writer) -> None:
    add_opening_barrier(writer, last)
    append_to_arm(last, CLOSE, writer)


def append_to_arm(last: Node, text: str, writer: Writer) -> None:
    before, after = (f"{text} ", "") if last.kind in JUMPS else ("", f" {text}")
    # Braces would end a declaration's scope, and it is in a block anyway.
    braces = ("", "") if last.parent.kind == "COMPOUND_STMT" else ("{ ", " }")
    writer.edits.wrap(writer.statement(last), braces[0] + before, after + braces[1])


def meet_before(statement: Node, writer: Writer) -> None:
    add_opening_barrier(writer, statement)
    writer.edits.wrap(writer.statement(statement), f"{BARRIER}; ", "", rank=-1)


def is_in_arm_left_by_goto(program: Program, statement: Node) -> bool:
    """Whether only some items go on to leave a branch round it by the user's `goto`. No rule closes that."""
    cause = program.analysis(Divergence).cause
    return any(
        jump in cause and "kshim" not in program.label(jump).name and not branch.contains(program.label(jump))
        for branch in ancestors(statement)
        if branch.kind in ("IF_STMT", "SWITCH_STMT")
        for jump in program.nodes[statement.index : branch.last + 1]
        if jump.kind == "GOTO_STMT"
    )


def continues_of(program: Program, loop: Node) -> list[Node]:
    return [one for one in program.inside(loop) if one.kind == "CONTINUE_STMT" and owner_of(one) is loop]


def is_skipped_by_all(program: Program, loop: Node, node: Node) -> bool:
    """Whether the group can skip the node by a `continue`, which makes the rest of the round an arm."""
    cause = program.analysis(Divergence).cause
    return any(one.index < node.index and one not in cause for one in continues_of(program, loop))


def all_end_each_round(program: Program, loop: Node) -> bool:
    """Whether a barrier at a round's end is valid. Barriers that may never run do not prove it."""
    divergence, block = program.analysis(Divergence), loop_body(loop)
    if block in divergence.cause or divergence.may_lose_items(block):
        return False
    always_waits = program.analysis(Barriers).ways_out(block).isdisjoint((END, "continue"))
    return always_waits or divergence.is_reached_by_all(block)


def close_round(loop: Node, writer: Writer) -> None:
    """Each `continue` from the first that only some items take now leads to the barrier."""
    program = writer.program
    add_opening_barrier(writer, loop)
    jumps, label = continues_of(program, loop), f"round_end_kshim{loop.index}"
    while jumps and jumps[0] not in program.analysis(Divergence).cause:
        del jumps[0]
    for jump in jumps:
        writer.edits.replace(writer.statement(jump), f"goto {label};")
    writer.edits.wrap(
        writer.statement(loop_body(loop)), "{ ", f" {f'{label}: ' * bool(jumps)}{CLOSE} }}", rank=1
    )
