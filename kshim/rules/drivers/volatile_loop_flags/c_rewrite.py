"""Declare each flag volatile, with every pointer that can reach it."""

from collections.abc import Iterator, Sequence

from kshim.ir.graphs import postorder
from kshim.ir.opencl.declarations import bound_to, declared_with, qualify
from kshim.ir.opencl.edits import Edits, Uneditable
from kshim.ir.opencl.parser import parse
from kshim.ir.opencl.tree import VARIABLES, Node, Program, body, parameters
from kshim.ir.opencl.uses import uses_of
from kshim.rules.drivers.support import report
from kshim.rules.drivers.volatile_loop_flags import ID
from kshim.rules.drivers.volatile_loop_flags.c_exits import far_exits, reroute
from kshim.rules.drivers.volatile_loop_flags.c_flags import Flags
from kshim.rules.drivers.volatile_loop_flags.named import Mark, report_missing


def rewrite(text: str, options: Sequence[str], marks: list[Mark]) -> str:
    program = parse(text, options)
    flags = Flags(program)
    chosen: dict[Node, None] = {}
    exits: dict[Node, set[Node]] = {}
    cured: list[Node] = []
    for flag in [*flags.variables, *flags.helpers(), *_marked(flags, marks)]:
        try:
            needed = _closure(program, flag) if flag.kind in VARIABLES else {}
            jumps: dict[Node, set[Node]] = {}
            for loop in flags.searches(flag):
                jumps.setdefault(flags.flow.function[loop], set()).update(
                    far_exits(program, flags.flow, loop)
                )
            # A trial, so that a flag which cannot be cured whole is not cured by half.
            _edits(flags, needed, jumps)
        except Uneditable as reason:
            report.left(ID, program, flag, f"'{flag.name}'", reason)
        else:
            cured += [flag] if needed or any(jumps.values()) else []
            chosen.update(needed)
            for function, own in jumps.items():
                exits.setdefault(function, set()).update(own)
    edits = _edits(flags, chosen, exits)
    edits.made_for(*cured)
    return edits.render()


def _edits(flags: Flags, chosen: dict[Node, None], exits: dict[Node, set[Node]]) -> Edits:
    edits = Edits(flags.program)
    for function, jumps in exits.items():
        if jumps:
            reroute(edits, flags.flow, function, jumps)
    for first in dict.fromkeys(declared_with(variable)[0] for variable in chosen):
        qualify(edits, declared_with(first), chosen, "volatile")
    return edits


def _marked(flags: Flags, marks: list[Mark]) -> Iterator[Node]:
    if not marks:
        return
    program = flags.program
    for mark in marks:
        for kernel in (one for one in program.functions if body(one) and mark.names(one.name)):
            found = [
                node
                for function in postorder([kernel], program.callees)
                for node in program.inside(function)
                if node.kind in VARIABLES and node.name == mark.variable
                if node.type.builtin_name and node.type.is_private
            ]
            if not found:
                report_missing(mark, kernel.name)
            yield from found


def _closure(program: Program, flag: Node) -> dict[Node, None]:
    """The declarations that must change with the flag's, so that no pointer drops the qualifier."""
    needed: dict[Node, None] = {}
    pending = [flag]
    while pending:
        variable = pending.pop()
        of = variable.type
        if variable in needed or (of.pointee if of.is_pointer else of).is_volatile:
            continue
        uses = uses_of(program, variable)
        # A cast is the user's own word on the pointer's type.
        for escape in (one for one in uses.escapes if one.parent.kind != "CSTYLE_CAST_EXPR"):
            raise Uneditable(f"on line {program.line(escape)} its address goes where it cannot be volatile")
        needed[variable] = None
        pending += [*bound_to(program, variable), *(holder for holder, _ in uses.holders)]
        if variable.kind == "PARM_DECL" and of.is_pointer:
            position = parameters(variable.parent).index(variable)
            pending += [parameters(one)[position] for one in program.declarations_of(variable.parent)]
    return needed
