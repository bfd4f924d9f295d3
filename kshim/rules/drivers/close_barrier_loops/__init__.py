"""A loop that contains a barrier gets one more at the end of each iteration.

PoCL before 7 can decide a branch near the end of such a loop once for all work-items. The textbook tree
reduction has that shape once LLVM has merged its last barrier with the one before the loop.

Before::

    for (uint gap = 1; gap < size; gap <<= 1) {
        if (me % (2 * gap) == 0) sums[me] += sums[me + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

After::

    for (uint gap = 1; gap < size; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE), gap <<= 1) {
        if (me % (2 * gap) == 0) sums[me] += sums[me + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

The rule acts only where every work-item of the group reaches the end of each iteration. A loop whose rounds
end in a barrier is left alone if its test is short and has no call, or if it only compares its counter.

To avoid it: Make `barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)` the last step of each round of the
loop.
"""

from kshim.ir.opencl import BARRIER_WORDS
from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

ID = "close-barrier-loops"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {"join-barrier-branches": "it relies on all work-items ending each round"}


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.c_rewrite", BARRIER_WORDS, LOOP_WORDS),)}
