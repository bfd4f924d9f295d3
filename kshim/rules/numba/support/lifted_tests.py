"""Lift the tests of snapshots out of loops, to the start of their function.

Even a test that never succeeds keeps LLVM from optimising the loop round it. Views of arguments that are
apart cannot overlap, so one test of the arguments lets a version of the function do with no other.
"""

from itertools import product

from numba.core import analysis

from kshim.ir.hints import Lower
from kshim.ir.numba.reading import read_code
from kshim.ir.numba.roots import roots
from kshim.ir.numba.views import Views
from kshim.memory.routines import Walk
from kshim.rules.numba.support import snapshots
from kshim.rules.numba.support.versions import Assumptions


def add_to(assumed: Assumptions, lowerer: Lower) -> None:
    blocks = lowerer.blocks
    taken = [(label, s) for label, block in blocks.items() for s in snapshots.taken_by(block)]
    if not taken or lowerer.flags.debuginfo:
        return
    looped = {
        label for loop in analysis.compute_cfg_from_blocks(blocks).loops().values() for label in loop.body
    }
    code = read_code(blocks, lowerer.fndesc.typemap)
    for statement, views in Views.along(code, (s for label, s in taken if label in looped), False):
        source, target = (arg.name for arg in statement.value.args)
        read, written = roots(code, source), roots(code, target)
        if read is None or written is None or read & written:
            continue
        # One array may be passed as both, if the two views are then the same or share nothing.
        walk = snapshots.test_of(code.typemap, statement).walk
        may_be_one = walk is not Walk.ANY and views.in_step(
            source, target, walk is Walk.ORDERED, of_two_arguments=True
        )
        for one, other in product(read, written):
            assumed.add(one, other, Walk.ITEMWISE if may_be_one else Walk.ANY)
        assumed.skipped.append(statement)
