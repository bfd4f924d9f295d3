"""Where a work-group's items must meet, and which statements cannot be passed without meeting."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from kshim.ir.graphs import postorder
from kshim.ir.opencl.tree import LOOPS, Node, Program, body, parameters
from kshim.ir.opencl.uses import assignment, is_addressed

BARRIERS = ("barrier", "work_group_barrier")

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"
LABELS = ("LABEL_STMT", "CASE_STMT", "DEFAULT_STMT")
END = "end"
_JUMPS = {"BREAK_STMT": "break", "CONTINUE_STMT": "continue", "RETURN_STMT": "return"}
_MARKS = {True: "kshim_barrier_always_in_", False: "kshim_barrier_maybe_in_"}


def mark(function: str, always: bool) -> str:
    """A declaration which says that a function of another unit waits for the group."""
    return f"void {_MARKS[always]}{function}(void);"


def is_sub_group_wide(builtin: str) -> bool:
    """PoCL runs the sub-groups of a group in step, so each of these is a barrier for the whole group."""
    return builtin.startswith(("sub_group_", "intel_sub_group_")) and "_block_" not in builtin


class Barriers:
    """`calls` are the calls that may wait for the group: barriers, collectives, and helpers that hold one."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.functions: list[Node] = []
        self.certain: set[Node] = set()
        self._ways: dict[Node, frozenset[str]] = {}
        self.calls: list[Node] = []
        self.linked = self._marked()
        # Callees first. OpenCL C has no recursion.
        for function in postorder(program.functions, program.callees):
            calls = [one for one in program.calls_in(function) if self._waits(one)]
            if calls and (block := body(function)):
                self.functions.append(function)
                self.calls = sorted(self.calls + calls, key=lambda call: call.index)
                for node in reversed(program.inside(block)):
                    if node.kind.endswith("_STMT"):
                        self._ways[node] = frozenset(self._ways_out(node))
                if not self.ways_out(block):
                    self.certain.add(function)

    def _marked(self) -> set[Node]:
        """The functions that are only declared here, and that a `mark` names."""
        prototypes = {one: one.name for one in self.program.functions if not body(one)}
        names = set(prototypes.values())
        self.certain.update(one for one, name in prototypes.items() if _MARKS[True] + name in names)
        return self.certain | {one for one, name in prototypes.items() if _MARKS[False] + name in names}

    def _waits(self, call: Node) -> bool:
        if callee := self.program.target(call):
            return callee in self.linked or (
                callee in self.functions and not self._is_switched_off(call, callee)
            )
        name = call.name
        return (
            name in ("barrier", "wait_group_events")
            or name.startswith("work_group_")
            or is_sub_group_wide(name)
        )

    def _is_switched_off(self, call: Node, helper: Node) -> bool:
        """Whether the helper waits only under `if (flag)`, and this call passes a constant 0 for the flag."""
        program = self.program
        if any(one.kind in LABELS for one in program.inside(helper)):
            return False
        guarded = [
            use.outer.parent.children[1]
            for flag, value in zip(parameters(helper), call.children[1:], strict=False)
            if (uses := program.uses.get(flag, ()))
            for use in uses
            if use.outer.parent.kind == "IF_STMT" and use.outer is use.outer.parent.children[0]
            if value.constant == 0 and not any(assignment(one) or is_addressed(one) for one in uses)
        ]
        return all(any(arm.contains(wait) for arm in guarded) for wait in self.within(helper))

    def between(self, first: int, last: int) -> list[Node]:
        start, end = (bisect_left(self.calls, at, key=lambda call: call.index) for at in (first, last + 1))
        return self.calls[start:end]

    def within(self, node: Node) -> list[Node]:
        return self.between(node.index, node.last)

    def is_plain(self, node: Node) -> bool:
        """Whether this is a call of the barrier itself."""
        return node.kind == "CALL_EXPR" and node.name in BARRIERS and self.program.target(node) is None

    def ways_out(self, node: Node) -> frozenset[str]:
        """How an item can leave without waiting: by its END, `break`, `continue`, `return`, or `goto X`."""
        if node in self._ways:
            return self._ways[node]
        return frozenset([] if self.always_waits(node) else [END])

    def follows(self, statement: Node, labels: Sequence[Node] = ()) -> bool:
        """Whether an item at this statement's end is sure to wait, before a loop's end or a label."""
        limit = min((label.index for label in labels), default=len(self.program.nodes))
        while statement.parent.kind in ("COMPOUND_STMT", "IF_STMT", *LABELS):
            parent = statement.parent
            if parent.kind == "COMPOUND_STMT":
                rest = parent.children[parent.children.index(statement) + 1 :]
                ways = self._sequence([one for one in rest if one.last < limit])
                if ways != {END} or parent.last >= limit:
                    return not ways
            statement = parent
        return False

    def always_waits(self, expression: Node) -> bool:
        for call in self.within(expression):
            callee, node = self.program.target(call), call
            while node is not expression and not is_optional(node):
                node = node.parent
            if node is expression and (callee is None or callee in self.certain):
                return True
        return False

    def _ways_out(self, node: Node) -> set[str]:
        kind, children = node.kind, node.children
        if kind == "COMPOUND_STMT":
            return self._sequence(children)
        if kind in (*LABELS, "UNEXPOSED_STMT") and children:
            return set(self.ways_out(children[-1]))
        if kind == "GOTO_STMT":
            # kshim's own jumps to where a work-item resumes are taken only after a barrier.
            return set() if children[0].name.startswith("kshim_resume") else {f"goto {children[0].name}"}
        if kind == "IF_STMT" and not self.always_waits(children[0]):
            ways = {way for arm in children[1:] for way in self.ways_out(arm)}
            return ways if len(children) == 3 else {*ways, END}
        if kind == "DO_STMT":
            ways = set(self.ways_out(children[0]))
            repeats = ways & {END, "continue"} and not self.always_waits(children[1])
            return ways - {END, "break", "continue"} | ({END} if repeats or "break" in ways else set())
        if kind in LOOPS:
            return {*self.ways_out(children[-1]), END} - {"break", "continue"}
        if kind == "SWITCH_STMT":
            return {*self.ways_out(children[-1]), END} - {"break"}
        return set() if self.always_waits(node) else {_JUMPS.get(kind, END)}

    def _sequence(self, statements: list[Node]) -> set[str]:
        ways, passed = {END}, set[str]()
        for statement in statements:
            for label in _labels(statement):
                passed.add(f"goto {label.name}")
                if label.kind != "LABEL_STMT" or f"goto {label.name}" in ways:
                    ways.add(END)
            if END in ways:
                ways = (ways - {END} | self.ways_out(statement)) - passed
        return ways


def is_optional(node: Node) -> bool:
    """Whether the operator above may skip this operand."""
    parent = node.parent
    chooses = parent.kind == "CONDITIONAL_OPERATOR" or parent.operator in ("&&", "||")
    return chooses and node is not parent.children[0]


def _labels(statement: Node) -> Iterator[Node]:
    while statement.kind in LABELS:
        yield statement
        statement = statement.children[-1]
