"""A choice among three or more ways, of which one holds a barrier or a loop, gives each way its own start.

PoCL 7 puts a barrier straight before such a choice, and takes the code that follows a barrier to have one
entry. Two ways with no barrier that later meet give it two, and one of them misses the loop over the
work-items. The kernel is then wrong, or PoCL aborts. LLVM also makes a `switch` of neighbouring `if`s that
compare one value with constants.

Before::

    switch (mode) { case 0: for (int i = 0; i < 4; i++) sum += v[i]; break; case 1: out[me] += 3; }
    if (kind == 0) out[me] += 1; else if (kind == 1) { tile[me] = sum; barrier(CLK_LOCAL_MEM_FENCE); }

After::

    #define START (void)(volatile int){0}; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    switch (mode) {
        default: START break;
        case 0: START for (int i = 0; i < 4; i++) sum += v[i]; break;
        case 1: START out[me] += 3;
    }
    if (kind == 0) out[me] += 1;
    else if (!!(kind == 1) > get_local_size(0) >> 30) { tile[me] = sum; barrier(CLK_LOCAL_MEM_FENCE); }

A barrier is added only where every item of the group comes, if any does. A `switch` in which only some items
take a `break`, `continue` or `goto` is left as it is, and so is one in a branch that such a `goto` leaves.

To avoid it: Write the choice with `if`, and test a `volatile` copy of the value.
"""

from kshim.ir.opencl import BARRIER_WORDS
from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

ID = "split-barrier-switches"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {"even-barrier-loops": "it relies on all work-items taking one way to a barrier"}


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.c_rewrite", (*BARRIER_WORDS, *LOOP_WORDS)),)}
