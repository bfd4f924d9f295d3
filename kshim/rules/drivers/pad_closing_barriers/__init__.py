"""In a branch that hands on a value, each arm that ends in a barrier gets an empty statement after it.

PoCL 5 and 6 restore such a value at the end of each arm. If only the barrier stands there, they look for
its loop over the work-items, find none, and crash while they compile. What follows an early `return` in a
helper counts as a branch too.

Before::

    if (n > 0) { barrier(CLK_LOCAL_MEM_FENCE); first = tile[0]; barrier(CLK_LOCAL_MEM_FENCE); }

After::

    if (n > 0) {
        barrier(CLK_LOCAL_MEM_FENCE); first = tile[0]; barrier(CLK_LOCAL_MEM_FENCE);
        (void)(volatile int){0};
    }

To avoid it: Write `(void)(volatile int){0};` after the last barrier of each arm.
"""

from kshim.ir.opencl import BARRIER_WORDS
from kshim.rules.drivers.support.c_rule import c_rule

ID = "pad-closing-barriers"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {"join-loops-near-barriers": "it must see the barriers that were added"}


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.c_rewrite", BARRIER_WORDS),)}
