"""Control flow: which loops and conditions govern each node."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate

from kshim.ir.opencl.tree import LOOPS, Node, Program

JUMPS = ("BREAK_STMT", "CONTINUE_STMT", "RETURN_STMT", "GOTO_STMT")
_BRANCHES = ("IF_STMT", "SWITCH_STMT", "CONDITIONAL_OPERATOR")


@dataclass(eq=False)
class Loop:
    """The nodes from index `first` to `last` repeat. A backward `goto` makes a loop too.

    `first_jump` is the index of the first jump that skips the rest of a pass.
    """

    first: int
    last: int
    parent: Loop | None
    statement: Node | None = None
    step: Node | None = None
    first_jump: int | None = None
    exits_early: bool = False

    def contains(self, node: Node) -> bool:
        return self.first <= node.index <= self.last


class Nesting:
    """The loops and conditions round each node of a program."""

    def __init__(self, program: Program) -> None:
        #: The innermost loop round each node that is in one.
        self.loop: dict[Node, Loop] = {}
        #: The innermost condition that decides whether each node runs.
        self.guard: dict[Node, Node] = {}
        #: Each condition, with the loop that it can end, if any.
        self.conditions: dict[Node, Loop | None] = {}
        #: The label of each `goto`.
        self.goals: dict[Node, Node] = {}
        self.function: dict[Node, Node] = {}
        for function in program.functions:
            nodes = program.inside(function)
            self.function.update(dict.fromkeys(nodes, function))
            self._scan(nodes)

    def is_conditional(self, node: Node, loop: Loop) -> bool:
        """Whether a pass of the loop may go by without running the node."""
        guard = self.guard.get(node)
        if guard is not None and loop.contains(guard):
            return True
        if loop.step and loop.step.contains(node):
            return loop.exits_early
        return loop.first_jump is not None and loop.first_jump < node.index

    def _scan(self, nodes: list[Node]) -> None:
        labels = {node.name: node for node in nodes if node.kind == "LABEL_STMT"}
        jumps = [node for node in nodes if node.kind in JUMPS]
        goals = {node: labels[node.children[0].name] for node in jumps if node.kind == "GOTO_STMT"}
        self.goals.update(goals)
        ends = {goal: jump.last for jump, goal in goals.items() if goal.index < jump.index}
        starts = {label.index: Loop(label.index, last, None) for label, last in ends.items()}
        own: dict[Node, Loop] = {}
        current: Loop | None = None
        for node in nodes:
            if node.kind in LOOPS:
                own[node] = loop = self._statement(node)
                starts.setdefault(loop.first, loop)
            while current and node.index > current.last:
                current = current.parent
            if node.index in starts:
                starts[node.index].parent, current = current, starts[node.index]
            if current:
                self.loop[node] = current
            parent = node.parent
            if node is parent:
                continue
            if parent.kind in _BRANCHES or (
                parent.kind == "BINARY_OPERATOR" and parent.operator in ("&&", "||")
            ):
                self.conditions.setdefault(parent.children[0], None)
                if node is not parent.children[0]:
                    self.guard[node] = parent.children[0]
                    continue
            if parent in self.guard:
                self.guard[node] = self.guard[parent]
        for jump in jumps:
            self._jump(jump, goals.get(jump), own)

    def _statement(self, node: Node) -> Loop:
        *head, last = node.children
        step = None
        if node.kind == "DO_STMT":
            condition, first = [last], head[0]
        else:
            # libclang leaves out the missing parts of a `for`, so the others are told by their shape.
            if node.kind == "FOR_STMT" and len(head) < 3:
                condition = [one for one in head if not _is_effect(one)][:1]
                is_step = (
                    head and _is_effect(head[-1]) and (len(head) > 1 or head[0].operator not in ("=", ""))
                )
                step = head[-1] if is_step else None
            else:
                condition, step = (head[1:2], head[2]) if node.kind == "FOR_STMT" else (head, None)
            first = (condition or [step or last])[0]
        loop = Loop(first.index, node.last, None, node, step)
        self.conditions.update(dict.fromkeys(condition, loop))
        return loop

    def _jump(self, jump: Node, goal: Node | None, own: dict[Node, Loop]) -> None:
        loop = self.loop.get(jump)
        left: Loop | None = None
        if jump.kind in ("BREAK_STMT", "CONTINUE_STMT"):
            owners = (*LOOPS, "SWITCH_STMT") if jump.kind == "BREAK_STMT" else LOOPS
            owner = jump.parent
            while owner.kind not in owners:
                owner = owner.parent
            if owner not in own:
                return
            left = own[owner]
        while loop:
            is_inside = goal is not None and loop.contains(goal)
            loop.first_jump = loop.first_jump or jump.index
            if jump.kind != "CONTINUE_STMT" and (not is_inside or (goal and goal.index == loop.first)):
                loop.exits_early |= not is_inside
                guard = self.guard.get(jump)
                while guard is not None and loop.contains(guard):
                    self.conditions[guard] = loop
                    guard = self.guard.get(guard)
            loop = None if loop is left or is_inside else loop.parent


def _is_effect(node: Node) -> bool:
    return node.kind in ("DECL_STMT", "COMPOUND_ASSIGNMENT_OPERATOR") or node.operator in (
        "=",
        ",",
        "++",
        "--",
    )


class Reads:
    """Which earlier values the reads of one variable can see, given the assignments that overwrite it."""

    def __init__(self, reads: list[Node], overwrites: list[Node]) -> None:
        is_read = set(reads)
        self._indices: list[int] = []
        #: For each read, the end of the last assignment that must run before it.
        self._since: list[int] = []
        active: list[tuple[int, int]] = []
        for node in sorted([*reads, *overwrites], key=lambda one: one.index):
            while active and active[-1][1] < node.index:
                active.pop()
            if node in is_read:
                self._indices.append(node.index)
                self._since.append(active[-1][0] if active else -1)
            elif scope := _followed_by(node):
                active.append((node.last, scope.last))
        self._earliest = list(accumulate(reversed(self._since), min))[::-1]

    def can_see(self, index: int, before: int | None = None) -> bool:
        """Whether a read after `index`, and before `before`, can see the value held at `index`."""
        at = bisect_right(self._indices, index)
        if before is None:
            return at < len(self._indices) and self._earliest[at] <= index
        return any(since <= index for since in self._since[at : bisect_left(self._indices, before)])


def _followed_by(write: Node) -> Node | None:
    """The statement whose whole rest runs only after `write`."""
    while write.parent.operator == ",":
        write = write.parent
    if (
        write.parent.kind == "FOR_STMT"
        and write is write.parent.children[0]
        and len(write.parent.children) > 2
    ):
        loop = write.parent
        return loop.parent if loop.parent.kind == "COMPOUND_STMT" else loop
    # The next `case` is reached without it.
    is_in_block = write.parent.kind == "COMPOUND_STMT" and write.parent.parent.kind != "SWITCH_STMT"
    return write.parent if is_in_block else None
