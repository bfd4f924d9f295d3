"""Find the loops into which PoCL puts barriers: innermost ones that it takes all items to run alike."""

from bisect import bisect_left
from itertools import permutations, zip_longest

from kshim.ir.graphs import postorder
from kshim.ir.opencl.accesses import is_place
from kshim.ir.opencl.barriers import Barriers
from kshim.ir.opencl.divergence import Divergence, loop_body, owner_of, runs_once
from kshim.ir.opencl.flow import JUMPS
from kshim.ir.opencl.tree import LOOPS, Node, Program, ancestors, body
from kshim.ir.opencl.units import called_elsewhere
from kshim.ir.opencl.uses import assignment, is_addressed

_JUMPS = ("BREAK_STMT", "CONTINUE_STMT", "RETURN_STMT")


class _AsPoclSees(Divergence):
    """PoCL overlooks most jumps that only some items take, and the end of a loop that all of them enter."""

    def is_agreed(self, statement: Node) -> bool:
        return _may_be_entered_by_all(self.program, statement) or super().is_agreed(statement)

    def skipped_by(self, jump: Node) -> None:
        return None


def _as_pocl_sees(program: Program) -> Divergence:
    """Most programs have nothing that PoCL overlooks, and need no second analysis."""
    divergence = program.analysis(Divergence)
    jumps = ("BREAK_STMT", "CONTINUE_STMT", "GOTO_STMT")
    differs = any(one.kind in jumps or _may_be_entered_by_all(program, one) for one in divergence.cause)
    return _AsPoclSees(program) if differs else divergence


class CutLoops:
    """`even` are those that the whole group runs, with the calls that lead to them. Others are `mistaken`."""

    def __init__(self, program: Program) -> None:
        self._program = program
        loops = [one for one in program.nodes if one.kind in LOOPS and not runs_once(one)]
        self._inner = {
            one for one, then in zip_longest(loops, loops[1:]) if not (then and one.contains(then))
        }
        # For each function, its loops and calls, each with the loops that it stands for.
        self._found: dict[Node | None, dict[Node, set[Node]]] = {}
        self._mistaken: set[Node] = set()
        for function in postorder(program.functions, program.callees) if loops else ():
            self._scan(function)
        cuts = (cut for own in self._found.values() for cut in own.items())
        self.even = [node for node, held in cuts if held - self._mistaken]
        self.mistaken = sorted(self._mistaken, key=lambda one: one.index)

    def any_between(self, first: int, last: int) -> bool:
        """Whether PoCL cuts a loop in these nodes of one function, rightly or not."""
        own = self._found.get(self._program.function_of(self._program.nodes[first]), ())
        return any(first <= node.index <= last for node in own)

    def _scan(self, function: Node) -> None:
        program = self._program
        barriers, divergence = program.analysis(Barriers), program.analysis(Divergence)
        jumps = [one for one in program.inside(function) if one.kind in _JUMPS and one in divergence.cause]
        seen = program.analysis(_as_pocl_sees)
        jumps = [jump for jump in jumps if jump in seen.cause]
        self._found[function] = {}
        for node in program.inside(function):
            if node in self._inner and not (
                barriers.within(node) or any(_leaves(one, node) for one in jumps)
            ):
                held = {node}
            elif node.kind == "CALL_EXPR":
                held = set().union(*self._found.get(program.target(node), {}).values())
            else:
                continue
            if held and node not in seen.cause and not any(_guards(seen, jump, node) for jump in jumps):
                self._found[function][node] = held
                if node in divergence.cause or any(_upsets(seen, jump, node) for jump in jumps):
                    self._mistaken |= held


class Stops:
    """Where PoCL 7 makes the group wait: at barriers, and in the `cuts` near which a rule may add one."""

    def __init__(self, program: Program) -> None:
        even = program.analysis(CutLoops).even
        # Another unit may call a helper from code that only some items run.
        reached = set(
            postorder(filter(program.is_kernel, program.functions if even else ()), program.callees)
        )
        reached -= set(postorder(called_elsewhere(program), program.callees))
        self.cuts = [cut for cut in even if program.function_of(cut) in reached]
        stops = sorted([*self.cuts, *program.analysis(Barriers).calls], key=lambda one: one.index)
        self.functions = list(dict.fromkeys(map(program.function_of, stops)))
        self._indices = [one.index for one in stops]

    def any_between(self, first: int, last: int) -> bool:
        return bisect_left(self._indices, first) < bisect_left(self._indices, last + 1)


def _may_be_entered_by_all(program: Program, loop: Node) -> bool:
    """Whether it holds another loop, and LLVM may prove its first test true. `i < sizes[id]` it cannot."""
    if loop.kind not in LOOPS or not any(one.kind in LOOPS for one in program.inside(loop_body(loop))):
        return False
    condition = program.loop_condition(loop)
    if loop.kind != "FOR_STMT" or condition is None or condition.inner.operator != "<":
        return True
    bound = condition.inner.children[1].inner
    return bound.operator in ("+", "|") or bound.name in ("max", "clamp")


def _scope(jump: Node) -> Node:
    return [*ancestors(jump)][-1] if jump.kind == "RETURN_STMT" else owner_of(jump)


def _leaves(jump: Node, loop: Node) -> bool:
    """PoCL leaves a loop with a second exit alone."""
    return loop.contains(jump) and jump.kind != "CONTINUE_STMT" and _scope(jump).contains(loop)


def _guards(seen: Divergence, jump: Node, node: Node) -> bool:
    """Whether it is as plain as `if (id >= n) return;` ahead of the node. PoCL does see that."""
    test = seen.cause[jump]
    return test.last < node.index and test.parent.contains(node) and _scope(jump).contains(node)


def follows_a_guard(program: Program, node: Node) -> bool:
    """Whether `if (id >= n) return;` stands ahead of it in a kernel's own block. PoCL then cuts no loop."""
    return any(test.last < node.index <= test.parent.last for test in program.analysis(_kernel_guards))


def _kernel_guards(program: Program) -> list[Node]:
    """Only those that ask for the work-item itself. Of other tests, LLVM may know more than kshim."""
    return [
        test
        for kernel in program.functions
        if program.is_kernel(kernel) and (block := body(kernel))
        for test in block.children
        if _is_lone_if(test) and _is_only_return(test.children[1])
        if _names_the_item(program, test.children[0]) and test in program.analysis(Divergence).cause
    ]


def _is_only_return(arm: Node) -> bool:
    return [one.kind for one in (arm.children if arm.kind == "COMPOUND_STMT" else [arm])] == ["RETURN_STMT"]


def _names_the_item(program: Program, test: Node) -> bool:
    """Whether it orders a work-item's id and a value that LLVM cannot know."""
    test = test.inner
    if test.operator == "||":
        return any(_names_the_item(program, one) for one in test.children)
    if test.operator not in ("<", "<=", ">", ">="):
        return False
    return any(
        _is_id(program, one) and _is_given(program, other) for one, other in permutations(test.children)
    )


def _is_id(program: Program, value: Node) -> bool:
    value = _origin(program, value)
    is_builtin = value.kind == "CALL_EXPR" and program.target(value) is None
    return is_builtin and value.name in ("get_global_id", "get_local_id")


def _is_given(program: Program, value: Node) -> bool:
    """Whether it is an argument, a load from global memory or a query, or plain arithmetic on one."""
    pending = [_origin(program, value)]
    for node in pending:
        if node.kind == "PARM_DECL" or (is_place(node) and node.type.space == "global"):
            return True
        if node.kind == "CALL_EXPR" and program.target(node) is None and node.name.startswith("get_"):
            return True
        if node.operator in ("+", "-", "*", "/") or node.kind == "CSTYLE_CAST_EXPR":
            operands = [_origin(program, one) for one in node.children]
            if node.operator in ("+", "-") or all(one.constant != 0 for one in operands):
                pending += [one for one in operands if one not in pending]
    return False


def _origin(program: Program, value: Node) -> Node:
    """The parameter or the initializer that it names, if that variable never changes. Else the value."""
    value = value.inner
    variable = program.target(value) if value.kind == "DECL_REF_EXPR" else None
    if not variable or any(assignment(use) or is_addressed(use) for use in program.uses.get(variable, ())):
        return value
    if variable.kind == "PARM_DECL":
        return variable
    return variable.initializer.inner if variable.kind == "VAR_DECL" and variable.initializer else value


def _upsets(seen: Divergence, jump: Node, node: Node) -> bool:
    """Whether some items leave, by this jump, a branch or loop in which the others meet PoCL's barriers."""
    test = seen.cause[jump]
    if jump.kind == "RETURN_STMT":
        if _only_skips_the_end(seen.program, test, node):
            return False
        # What follows a return of the whole group is a branch too.
        earlier = seen.program.nodes[_scope(jump).index : node.index]
        return test.parent.parent.kind != "FUNCTION_DECL" or any(one.kind == "RETURN_STMT" for one in earlier)
    branches = (one for one in ancestors(test) if one.kind == "IF_STMT" and one.index > _scope(jump).index)
    return any(one.contains(node) for one in branches)


def _only_skips_the_end(program: Program, test: Node, node: Node) -> bool:
    """Whether `if (c) return;` after the node skips only straight code, and no other way does any work.

    PoCL merges the two ways into the kernel's end before it copies that.
    """
    function, block = program.function_of(test), test.parent
    if not program.is_kernel(function) or function in program.uses or test.kind != "IF_STMT":
        return False
    if not block.contains(node) or node.last > test.index or block.last != function.last:
        return False
    for outer in ancestors(test):
        if outer.kind not in ("COMPOUND_STMT", "FUNCTION_DECL") and not _is_lone_if(outer):
            return False
    earlier = (one for one in program.nodes[function.index : test.index] if one.kind in JUMPS)
    if not all(one.kind == "RETURN_STMT" and _is_whole_arm(one) for one in earlier):
        return False
    return not any(map(may_branch, program.nodes[test.index + 1 : function.last + 1]))


def _is_lone_if(statement: Node) -> bool:
    return statement.kind == "IF_STMT" and len(statement.children) == 2


def _is_whole_arm(jump: Node) -> bool:
    arm = jump.parent if jump.parent.children == [jump] else jump
    return _is_lone_if(arm.parent) and arm.parent.parent.parent.kind == "FUNCTION_DECL"


def may_branch(node: Node) -> bool:
    return (
        node.kind in ("IF_STMT", "SWITCH_STMT", *LOOPS, "CONDITIONAL_OPERATOR")
        or node.operator in ("&&", "||")
        or (node.kind == "CALL_EXPR" and not node.name.startswith("get_"))
    )
