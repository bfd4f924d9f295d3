"""Declare each flag volatile, with every pointer that can reach it."""

from collections.abc import Iterator, Sequence

from kshim import journal
from kshim.ir.graphs import postorder
from kshim.ir.opencl.declarations import bound_to, declared_with, qualify
from kshim.ir.opencl.edits import Edits, Uneditable
from kshim.ir.opencl.parser import parse
from kshim.ir.opencl.tree import VARIABLES, Node, Program, Span, body, parameters
from kshim.ir.opencl.uses import uses_of
from kshim.rules.volatile_loop_flags.c_flags import Flags
from kshim.rules.volatile_loop_flags.named import Mark, report_missing

RULE = "volatile-loop-flags"


def rewrite(text: str, options: Sequence[str], marks: list[Mark]) -> str:
    program = parse(text, options)
    flags = Flags(program)
    edits = Edits(program)
    chosen: dict[Node, None] = {}
    for variable in [*flags.variables, *flags.idle_accumulators(), *_marked(flags, marks)]:
        try:
            needed = _closure(program, variable)
            _qualify(Edits(program), needed)
        except Uneditable as reason:
            journal.problem(RULE, f"'{variable.name}' on line {program.line(variable)} is left: {reason}")
        else:
            chosen.update(needed)
    _qualify(edits, chosen)
    for helper in flags.helpers():
        try:
            edits.take(_through_one_exit(program, helper))
        except Uneditable as reason:
            journal.problem(RULE, f"the result of '{helper.name}' is left: {reason}")
    return edits.render()


def _marked(flags: Flags, marks: list[Mark]) -> Iterator[Node]:
    if not marks:
        return
    program = flags.program
    callees: dict[Node, list[Node]] = {}
    for function in program.functions:
        for reference in program.uses.get(function, ()):
            callees.setdefault(flags.flow.function[reference], []).append(function)
    for mark in marks:
        for kernel in (one for one in program.functions if body(one) and mark.names(one.name)):
            found = [
                node
                for function in postorder([kernel], callees)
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


def _qualify(edits: Edits, chosen: dict[Node, None]) -> None:
    for first in dict.fromkeys(declared_with(variable)[0] for variable in chosen):
        qualify(edits, declared_with(first), chosen, "volatile")


def _through_one_exit(program: Program, helper: Node) -> Edits:
    """A volatile read at each `return` would not do: the paths must meet before the read."""
    edits = Edits(program)
    block = body(helper)
    returns = [node for node in program.inside(helper) if node.kind == "RETURN_STMT"]
    if block is None or any(program.starts_in_macro(node) for node in (block, *returns)):
        raise Uneditable("a macro spells one of its returns")
    span = program.span(block)
    declaration = f" volatile {helper.result_type.builtin_name} kshim_result;"
    edits.insert_after(Span(span.file, span.start, span.start + 1), declaration)
    for node in returns:
        whole = program.span(node)
        edits.replace(Span(whole.file, whole.start, whole.start + len("return")), "do { kshim_result = (")
        edits.insert_after(whole, "); goto kshim_return; } while (0)")
    edits.insert_before(Span(span.file, span.end - 1, span.end), "kshim_return: return kshim_result; ")
    return edits
