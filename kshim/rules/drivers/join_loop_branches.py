"""A branch that holds a loop of one length for the whole group gets a barrier at its end.

PoCL 7 puts barriers of its own into such a loop, even in a kernel that has none. The branch then has the bug
of `join-barrier-branches`: if it ends in a condition that parts the work-items, all go the way of the first.
They also do so between a barrier that may be skipped and such a loop, which then gets a barrier before it.

Before::

    if (n > 2) { for (int i = 0; i < n; i++) sum += v[i]; if (me == 0) total[0] = sum; }

After::

    if (n > 2) {
        for (int i = 0; i < n; i++) sum += v[i];
        if (me == 0) total[0] = sum;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }

A barrier is added only where every item of the group comes, if any does, and
not in a branch that some of them leave by `goto`.

To avoid it: End the branch with `barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)`.
"""

from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

ID = "join-loop-branches"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {"uncut-costly-loops": "it adds only the barriers that are still missing"}


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.support.loop_arms", LOOP_WORDS),)}
