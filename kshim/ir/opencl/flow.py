"""Control flow: which loops and conditions govern each node."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass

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
    step: Node | None = None
    first_jump: int | None = None
    exits_early: bool = False

    def contains(self, node: Node) -> bool:
        return self.first <= node.index <= self.last


class Flow:
    def __init__(self, program: Program) -> None:
        #: The innermost loop round each node that is in one.
        self.loop: dict[Node, Loop] = {}
        #: The innermost condition that decides whether each node runs.
        self.guard: dict[Node, Node] = {}
        #: Each condition, with the loop that it can end, if any.
        self.conditions: dict[Node, Loop | None] = {}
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
        loop = Loop(first.index, node.last, None, step)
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


def first_from(nodes: list[Node], index: int) -> Node | None:
    """The first of the sorted `nodes` whose index is not below `index`."""
    at = bisect_left(nodes, index, key=lambda node: node.index)
    return nodes[at] if at < len(nodes) else None
