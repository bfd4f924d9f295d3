"""A barrier follows a loop or branch that PoCL cuts, if its test comes again under one on the work-item.

LLVM copies the test on the work-item into the way that skips the first statement, where it knows how the
repeated test ends. The other way then ends in a condition that parts the work-items, which is the bug of
`join-barrier-branches`. PoCL 7 cuts at barriers, and in loops of one length for the whole group.

Before::

    for (int i = 0; i < n; i++) sum += v[i];
    if (me == 0) { for (int i = 0; i < n; i++) sum += w[i]; total[0] = sum; }

After::

    for (int i = 0; i < n; i++) sum += v[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (me == 0) { for (int i = 0; i < n; i++) sum += w[i]; total[0] = sum; }

LLVM copies no barrier. One is added only where every item of the group comes, if any does, and
not in a branch that some of them leave by `goto`.

To avoid it: Put `barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)` between the two statements.
"""

from kshim.ir.opencl import BARRIER_WORDS
from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

ID = "join-before-repeated-tests"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {"even-barrier-loops": "it relies on loops that all work-items leave together"}


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.c_rewrite", (*BARRIER_WORDS, *LOOP_WORDS)),)}
