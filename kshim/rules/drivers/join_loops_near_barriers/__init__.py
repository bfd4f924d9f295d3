"""As `join-loop-branches`, in a kernel that has a barrier.

Before 7, PoCL puts barriers of its own into the loops of such a kernel only. Other kernels are left alone,
since one added barrier would bring all of PoCL's with it.

Before::

    barrier(CLK_LOCAL_MEM_FENCE);
    if (n > 2) { for (int i = 0; i < n; i++) sum += tile[i]; if (me == 0) total[0] = sum; }

After::

    barrier(CLK_LOCAL_MEM_FENCE);
    if (n > 2) {
        for (int i = 0; i < n; i++) sum += tile[i];
        if (me == 0) total[0] = sum;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }

To avoid it: End the branch with `barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)`.
"""

from kshim.ir.opencl import BARRIER_WORDS
from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

ID = "join-loops-near-barriers"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {"uncut-costly-loops": "it adds only the barriers that are still missing"}


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.c_rewrite", BARRIER_WORDS, LOOP_WORDS),)}
