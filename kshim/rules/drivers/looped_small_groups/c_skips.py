"""Find a statement by which a kernel can skip a barrier."""

from collections.abc import Sequence

from kshim.ir.graphs import postorder
from kshim.ir.opencl.barriers import Barriers
from kshim.ir.opencl.options import joined
from kshim.ir.opencl.parser import parse
from kshim.ir.opencl.tree import LOOPS, Node, Program
from kshim.ir.source import SourceError
from kshim.rules.drivers.support.cut_loops import Stops


def skipping_line(source: str, options: Sequence[str], name: str) -> int:
    """The line of a branch or loop that decides on a barrier, or 0. An unreadable text may have one."""
    try:
        program = parse(source, joined(options))
    except SourceError:
        return 1
    kernels = [one for one in program.analysis(Barriers).functions if one.name == name]
    for function in postorder(kernels, program.callees):
        for node in program.inside(function):
            decides = node.kind in ("IF_STMT", "SWITCH_STMT", *LOOPS)
            if decides and program.analysis(Stops).any_between(node.index, _reach(program, node)):
                return program.line(node)
    return 0


def _reach(program: Program, statement: Node) -> int:
    """The last node that it decides on."""
    leaves = any(one.kind == "RETURN_STMT" for one in program.inside(statement))
    return (program.function_of(statement) if leaves else statement).last
