"""As `uncut-uneven-loops`, for the loops that this makes slower.

Those are all but sums of integers: work on floats, a chain such as a hash, or stores. PoCL no longer
vectorises them across work-items.

Before::

    for (int step = 0; step < 9; step++) {
        for (int i = 0; i < n; i++) y = y * x + v[i];
        if (y > limit[me]) break;
    }

After::

    for (int step = 0; step < 9; step++) {
        for (int i = 0; (i < n) && get_local_id(0) < 0x40000000; i++) y = y * x + v[i];
        if (y > limit[me]) break;
    }

It is off by default, since a kernel whose work-items all leave in the same round is right without it, and
can take several times as long with it. Turn it on if they may leave in different rounds.

To avoid it: Write the outer loop as `for (i = 0; i < count; i++)`, with no jump out of it.
"""

from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

ID = "uncut-costly-loops"
GROUP = "opt-in"
MOVES_BARRIERS = True
AFTER = {"uncut-uneven-loops": "it takes the loops that are left"}


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.support.uneven_loops", LOOP_WORDS),)}
