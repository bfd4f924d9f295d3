"""Find the barriers in code that only some work-items run."""

from kshim.ir.opencl.barriers import Barriers
from kshim.ir.opencl.changes import Change
from kshim.ir.opencl.divergence import Divergence, has_own_turn
from kshim.ir.opencl.tree import Program
from kshim.rules.drivers.support import lockstep


def changes(program: Program) -> list[Change]:
    calls = program.analysis(Barriers).calls
    cause = program.analysis(Divergence).cause if calls else {}
    uneven = [call for call in calls if call in cause and not has_own_turn(call)]
    return lockstep.changes(program, uneven, "the barrier")
