"""A `return` under a condition on the work-item moves behind a barrier that the whole group reaches.

PoCL adds barriers of its own round a branch that can skip one. Under a condition that parts the work-items,
all of them then go the way of the first. The trigger is such a `return` in a function that has a barrier.
A plain `if (id >= n) return;` ahead of the barriers is left alone, unless each is under an `if` in a loop.

Before::

    if (me < used) { if (me >= room) return; tile[me] = v[me]; }
    barrier(CLK_LOCAL_MEM_FENCE);

After::

    if (me < used) { if (me >= room) { kshim_state = -2; goto kshim_meet; } tile[me] = v[me]; }
    kshim_state = -1;
    kshim_meet: barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kshim_state == -2) return;
    barrier(CLK_LOCAL_MEM_FENCE);

An item that would have returned does nothing more but wait, so the added barrier is one that all reach. A
`return` in a helper that only some work-items call is left, with a warning. So is one ahead of a helper whose
barriers are each under an `if` in a loop.

A loop with barriers can run up to five times slower in that form, so two shapes get another. After returns
that stand ahead of such a loop in a kernel's own block, a group that no item leaves runs a copy of the rest
as it was written, and other groups run it without its barriers. No copy is made of a rest with a directive, a
struct's definition or another such `return`, in a kernel with a label, or where `__LINE__` or `__COUNTER__`
could show it. A `return` after the last barrier of a `for` loop's round ends the loop, and moves behind it.

To avoid it: Put the rest under a condition in place of the `return`, so that all work-items reach the
barrier.
"""

from kshim.ir.opencl import BARRIER_WORDS
from kshim.rules.drivers.support.c_rule import c_rule

ID = "rejoin-before-return"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {"escapable-traps": "a trap that can be left is one more way to return"}


CURES = {
    "opencl-c": tuple(
        c_rule(ID, f"{__package__}.{step}", BARRIER_WORDS, ["return"])
        for step in ("c_rounds", "c_copy", "c_rewrite")
    )
}
