"""Make a loop's `return` and `goto` exits meet its normal one, and part again on a volatile flag.

A volatile flag alone cures a loop only if all its exits meet before anything else runs. Where a jump goes
past the code after the loop, it cures nothing, and can even bring the bug on.
"""

from collections.abc import Iterable

from kshim.ir.opencl.edits import Edits, Uneditable
from kshim.ir.opencl.flow import Nesting
from kshim.ir.opencl.statements import append_statement, jump_span
from kshim.ir.opencl.tree import LOOPS, Node, Program, Span, body


def far_exits(program: Program, flow: Nesting, loop: Node) -> list[Node]:
    """The jumps out of a loop that do not land straight after it."""
    found = []
    for jump in program.inside(loop):
        goal = flow.goals.get(jump)
        if jump.kind == "RETURN_STMT" or (
            goal and not loop.contains(goal) and not goal.name.startswith("kshim_")
        ):
            left = _loops_left(flow, jump)
            if not (goal and len(left) == 1 and goal.index == loop.last + 1 and goal.parent is loop.parent):
                found.append(jump)
    return found


def reroute(edits: Edits, flow: Nesting, function: Node, jumps: Iterable[Node]) -> None:
    """All of one function's jumps at once, since they share labels."""
    program, block, jumps = edits.program, body(function), sorted(jumps, key=lambda jump: jump.index)
    if block is None or program.starts_in_macro(block):
        raise Uneditable("a macro spells the function that its loop jumps in")
    declarations: dict[str, None] = {}
    labels: dict[Node, str] = {}
    onward: dict[Node, dict[str, str]] = {}
    for jump in jumps:
        span, goal, left = jump_span(program, jump), flow.goals.get(jump), _loops_left(flow, jump)
        flag = f"kshim_to_{goal.name}" if goal else "kshim_returns"
        declarations[f" volatile int {flag} = 0;"] = None
        first, *others = (f"goto {labels.setdefault(loop, f'kshim_after_{len(labels)}')};" for loop in left)
        if goal:
            last = f"{{ {flag} = 0; goto {goal.name}; }}"
        else:
            last = "return kshim_result;" if jump.children else "return;"
        for loop, step in zip(left, [*others, last], strict=True):
            onward.setdefault(loop, {})[flag] = f" if ({flag}) {step}"
        if goal or not jump.children:
            edits.replace(span, f"do {{ {flag} = 1; {first} }} while (0)")
            continue
        result = function.result_type.builtin_name or function.result_type.record_name
        if result is None:
            raise Uneditable("its loop returns a type that kshim cannot name")
        # As a plain variable it would be a phi, along which the optimiser parts the exits again.
        declarations[f" volatile {result} kshim_result;"] = None
        edits.replace(Span(span.file, span.start, span.start + len("return")), "do { kshim_result = (")
        edits.insert_after(span, f"); {flag} = 1; {first} }} while (0)")
    span = program.span(block)
    edits.insert_after(Span(span.file, span.start, span.start + 1), "".join(declarations))
    # Inner loops first, since several may end at one place.
    for loop in sorted(labels, key=lambda loop: -loop.index):
        append_statement(edits, loop, f"{labels[loop]}:{''.join(onward[loop].values())}")


def _loops_left(flow: Nesting, jump: Node) -> list[Node]:
    """Innermost first."""
    goal, node, loops = flow.goals.get(jump), jump, []
    while node.parent is not node and not (goal and node.parent.contains(goal)):
        node = node.parent
        loops += [node] * (node.kind in LOOPS)
    return loops
