"""Choose the loops that are no slower for being run by one work-item after another."""

from kshim.ir.opencl.changes import Change
from kshim.ir.opencl.divergence import loop_body
from kshim.ir.opencl.tree import Node, Program
from kshim.ir.opencl.uses import assignment
from kshim.rules.drivers.support import uneven_loops

_SUMS = ("+=", "-=", "^=", "|=", "&=", "++", "--")
_INTEGERS = frozenset(f"{sign}{name}" for sign in ("", "u") for name in ("char", "short", "int", "long"))


def changes(program: Program) -> list[Change]:
    return uneven_loops.changes(
        program, lambda one: _only_sums(program, one) or _is_in_lockstep(program, one)
    )


def _only_sums(program: Program, loop: Node) -> bool:
    """Whether it only adds up integers. LLVM vectorises that along the loop, as it may not for floats."""
    block = loop_body(loop)
    for node in program.inside(block):
        if node.kind == "CALL_EXPR" and (program.target(node) or not node.name.startswith("get_")):
            return False
        if node.children and assignment(node.children[0]) is node:
            place = node.children[0].inner
            total = program.target(place) if place.kind == "DECL_REF_EXPR" else None
            if total is None or node.operator not in _SUMS or not total.type.is_private:
                return False
            is_counter = node.operator in ("++", "--") and node.parent is block
            if not is_counter and sum(map(loop.contains, program.uses[total])) > 1:
                return False
            if any(one.type.builtin_name not in _INTEGERS for one in node.children):
                return False
    return True


def _is_in_lockstep(program: Program, loop: Node) -> bool:
    """There it is kshim's own jumps that PoCL would overlook."""
    labels = (one for one in program.inside(program.function_of(loop)) if one.kind == "LABEL_STMT")
    return any(one.name.startswith("kshim_meet") for one in labels)
