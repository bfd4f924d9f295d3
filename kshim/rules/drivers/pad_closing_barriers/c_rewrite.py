"""Find the arms that may end in a barrier, in a branch that gives a value to the code after it."""

from collections.abc import Iterator
from functools import partial

from kshim.ir.opencl.barriers import Barriers
from kshim.ir.opencl.changes import Change
from kshim.ir.opencl.tree import Node, Program, body
from kshim.ir.opencl.uses import assignment, root
from kshim.rules.drivers.support.arms import STORE, append_to_arm, arms_of, statements_of


def changes(program: Program) -> Iterator[Change]:
    barriers = program.analysis(Barriers)
    for function in barriers.functions:
        arms = [
            arm
            for node in program.inside(function)
            if node.kind in ("IF_STMT", "SWITCH_STMT") and barriers.within(node)
            if _hands_on_a_value(program, node)
            for arm in arms_of(program, node)
        ]
        results = [one for one in program.inside(function) if one.kind == "RETURN_STMT" and one.children]
        if len(results) > 1 and (block := body(function)):
            arms.append([block])
        for last in (one for arm in arms for one in statements_of(arm)[-1:]):
            if barriers.within(last):
                yield Change(last, "the barrier", partial(append_to_arm, last, STORE))


def _hands_on_a_value(program: Program, branch: Node) -> bool:
    for node in program.inside(branch):
        if node.kind == "RETURN_STMT" and node.children:
            return True
        if node.children and assignment(node.children[0]) is node:
            variable = root(program, node.children[0])
            if variable and variable.type.is_private and variable.index < branch.index:
                return True
    return False
