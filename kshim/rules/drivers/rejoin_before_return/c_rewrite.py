"""Find the returns that only some work-items come near, ahead of a barrier."""

from functools import cache, partial

from kshim.ir.opencl.barriers import END, Barriers
from kshim.ir.opencl.changes import Change
from kshim.ir.opencl.divergence import Divergence
from kshim.ir.opencl.tree import LOOPS, Node, Program, ancestors, body
from kshim.rules.drivers.support import lockstep


def triggers(program: Program) -> list[Node]:
    return [
        node
        for function in program.analysis(Barriers).functions
        for node in program.inside(function)
        if node.kind == "RETURN_STMT" and _is_trigger(program, node)
    ]


def changes(program: Program) -> list[Change]:
    returns = triggers(program)
    stuck = {jump: call for jump in returns if (call := _helper_that_may_not_wait(program, jump))}
    left = [Change(jump, "the return", partial(lockstep.refuse_call, call)) for jump, call in stuck.items()]
    return lockstep.changes(program, [one for one in returns if one not in stuck], "the return") + left


def _helper_that_may_not_wait(program: Program, jump: Node) -> Node | None:
    """A call ahead that some items may really miss by this return. The others cannot wait for them in it."""
    calls = program.analysis(Barriers).between(jump.last, program.function_of(jump).last)
    call = next((one for one in calls if program.target(one)), None)
    return call if call and may_pass_all_barriers(program, jump) else None


def _is_trigger(program: Program, jump: Node) -> bool:
    if jump not in program.analysis(Divergence).cause:
        return False
    if _barrier_ahead(program, jump):
        return (
            _is_nested(program, jump)
            or _is_in_barrier_loop(program, jump)
            or may_pass_all_barriers(program, jump)
        )
    return _follows_optional_barrier(program, jump)


def may_pass_all_barriers(program: Program, jump: Node) -> bool:
    """Whether each barrier ahead stands under an `if` in a loop. Then some items may really return."""
    barriers = program.analysis(Barriers)

    @cache
    def is_optional(call: Node) -> bool:
        if helper := program.target(call):
            return bool(body(helper)) and all(map(is_optional, barriers.within(helper)))
        kinds = [one.kind for one in ancestors(call) if not one.contains(jump)]
        return (
            barriers.is_plain(call)
            and "IF_STMT" in kinds
            and not {*LOOPS}.isdisjoint(kinds[kinds.index("IF_STMT") :])
        )

    return all(map(is_optional, barriers.between(jump.last, program.function_of(jump).last)))


def _is_in_barrier_loop(program: Program, node: Node) -> bool:
    """There, some items may return after the last round's barrier."""
    while node.parent is not node:
        node = node.parent
        if node.kind in LOOPS and program.analysis(Barriers).within(node):
            return True
    return False


def _follows_optional_barrier(program: Program, jump: Node) -> bool:
    """Whether the return is in a branch that holds a barrier, or comes after one that others have skipped."""
    barriers, function = program.analysis(Barriers), program.function_of(jump)
    cause = program.analysis(Divergence).cause[jump]
    statement = cause
    while statement.parent.parent is not function:
        statement = statement.parent
        if statement.kind != "COMPOUND_STMT" and barriers.within(statement):
            return True
    earlier = program.nodes[function.index : cause.index]
    return any(one.kind == "RETURN_STMT" and barriers.between(one.last, cause.index) for one in earlier)


def _barrier_ahead(program: Program, node: Node) -> bool:
    """Whether the items that do not return can come to a barrier."""
    start = node.last
    while node.parent is not node:
        node = node.parent
        start = node.index if node.kind in LOOPS else start
    return bool(program.analysis(Barriers).between(start, node.last))


def _is_nested(program: Program, jump: Node) -> bool:
    """False for `if (id >= n) return;`, where the items that stay all take one way."""
    divergence, barriers = program.analysis(Divergence), program.analysis(Barriers)
    cause = divergence.cause[jump]
    if cause.kind != "IF_STMT":
        return True
    return any(arm.contains(jump) and END in barriers.ways_out(arm) for arm in cause.children[1:])
