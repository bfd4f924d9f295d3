"""A barrier in code that not all work-items run moves to a place that all of them pass.

PoCL takes every condition round a barrier to be the same for the whole group. That is false for a loop whose
rounds differ between work-items, even though all of them run the rounds that hold the barrier.

Before::

    for (int j = 0; j < terms[me]; j++) { if (j == 0) barrier(CLK_LOCAL_MEM_FENCE); out[me] += scale; }

After::

    kshim_round: if (kshim_state == 1) goto kshim_resume;
    for (int j = 0; j < terms[me]; j++) {
        if (j == 0) { kshim_state = 1; goto kshim_meet; kshim_resume: ; }
        out[me] += scale;
    }
    kshim_state = -1;
    kshim_meet: barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kshim_state > 0) goto kshim_round;

Each item notes where it stands, waits after the loop, and goes on from its note. In a valid program all
items hold the same note there. A helper with a conditional barrier, called under a condition on the
work-item, is left with a warning.

To avoid it: Put each barrier where all work-items pass it equally often: outside the loop, or in a loop of
one length with a guarded body.
"""

from kshim.ir.opencl import BARRIER_WORDS
from kshim.rules.drivers.support.c_rule import c_rule

ID = "even-barrier-loops"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {"rejoin-before-return": "it relies on all work-items reaching the loop"}


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.c_rewrite", BARRIER_WORDS),)}
