"""A branch that holds a barrier gets another at its end.

PoCL copies the code after such a branch once for each way into it. If the branch ends in a condition that
parts the work-items, they leave by different copies, and PoCL keeps only the way of the first. The same goes
for a condition with `&&` or `||` that decides on a barrier in steps.

Before::

    if (n > 0) { barrier(CLK_LOCAL_MEM_FENCE); if (me == 0) out[8] = tile[7]; }

After::

    if (n > 0) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me == 0) out[8] = tile[7];
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }

What follows a `return` or `continue` of the whole group counts as a branch too. Where two arms end in a
barrier, LLVM can move it out of both, so the added one is followed by a volatile store and a second barrier.
The other arm of an `if` gets them too. In a loop with a `return`, such a store also goes between a barrier
and a condition on the work-item. A barrier is added only where every item of the group comes, if any does.

To avoid it: End the branch with `barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)`.
"""

from kshim.ir.opencl import BARRIER_WORDS
from kshim.rules.drivers.support.c_rule import c_rule

ID = "join-barrier-branches"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {
    "even-barrier-loops": "it relies on loops that all work-items leave together",
    "split-barrier-switches": "it must see the barriers that were added",
    "join-before-repeated-tests": "it must see those too",
}


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.c_rewrite", BARRIER_WORDS),)}
