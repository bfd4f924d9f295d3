"""Find the small private structs and arrays that a loop updates, and split them."""

from collections.abc import Sequence

from kshim.ir.graphs import cycles
from kshim.ir.opencl.edits import Edits, Uneditable
from kshim.ir.opencl.fields import PREFIX, split_aggregate
from kshim.ir.opencl.flow import Nesting
from kshim.ir.opencl.parser import parse
from kshim.ir.opencl.tree import VARIABLES, Node, Program
from kshim.ir.opencl.uses import data_edges, root
from kshim.ir.source import keeping_places
from kshim.rules.drivers.scalarize_small_aggregates import ID
from kshim.rules.drivers.support import report

_SIZES = (2, 4)


def rewrite(text: str, options: Sequence[str]) -> str:
    """Aggregates whose uses nest, as in `a[i] += b[j]`, are split in successive rounds."""
    while True:
        program = parse(text, options)
        edits = Edits(program)
        busy: set[Node] = set()
        is_done = True
        for variable in _updated(program):
            statements = {_statement(node) for node in [variable, *program.uses[variable]]}
            if not busy.isdisjoint(statements):
                is_done = False
                continue
            try:
                edits.take(split_aggregate(program, variable))
            except Uneditable as reason:
                report.left(ID, program, variable, f"'{variable.name}'", reason, warn=False)
            else:
                edits.made_for(variable)
                busy |= statements
        text = keeping_places(text, edits.render())
        if is_done:
            return text


def _statement(node: Node) -> Node:
    while node.kind != "DECL_STMT" and not node.parent.kind.endswith("_STMT") and node.parent is not node:
        node = node.parent
    return node.parent if node.parent.kind == "DECL_STMT" else node


def _updated(program: Program) -> list[Node]:
    """Those whose value flows back into them within a loop. Merely being replaced there is harmless."""
    small = [
        node
        for node in program.nodes
        if node.kind in VARIABLES
        and (of := node.type).is_aggregate
        and of.size in _SIZES
        and of.is_private
        # What kshim has named is only a means of copying.
        and not node.name.startswith(PREFIX)
    ]
    if not small:
        return []
    repeated = list(Nesting(program).loop)
    edges = data_edges(program, repeated)
    for call in (node for node in repeated if node.kind == "CALL_EXPR"):
        for argument in (one for one in call.children[1:] if one.type.is_pointer):
            place = argument.inner.children[0] if argument.inner.operator == "&" else argument
            if held := root(program, place):
                edges.setdefault(call, []).append(held)
    in_cycle = {node for cycle in cycles(edges) for node in cycle}
    return [variable for variable in small if variable in in_cycle]
