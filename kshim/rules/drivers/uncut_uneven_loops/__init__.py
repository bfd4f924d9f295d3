"""A loop that only some work-items may run is kept from PoCL's own barriers.

PoCL puts barriers into an innermost loop if it takes the whole group to run it alike: from 7 in every kernel,
and before that in one with a barrier. It overlooks a `break`, `continue` or `return` that only some items
take, and all then follow the first. It also overlooks the end of an outer loop that all enter, like a `do`.
The trigger is a loop of one length for all, near such a jump or in such a loop.

Before::

    for (int step = 0; step < 9; step++) {
        for (int i = 0; i < n; i++) sum += v[i];
        if (sum > limit[me]) break;
    }

After::

    for (int step = 0; step < 9; step++) {
        for (int i = 0; (i < n) && get_local_id(0) < 0x40000000; i++) sum += v[i];
        if (sum > limit[me]) break;
    }

No group is that large, but PoCL learns so only after it has placed its barriers. A loop after a plain
`if (id >= n) return;` is left alone, and so is one whose `return` only skips straight code at the
kernel's end.

Such a loop is no longer vectorised across work-items. That costs a sum of integers nothing, so only those
are edited, with the loops of a function whose barriers kshim has moved. `uncut-costly-loops` has the others.
Where a `return` follows the loops of an `if` in the kernel's own block, loops of any kind stay, and the
`return` moves behind a barrier at the end of that `if`.

To avoid it: Write the outer loop as `for (i = 0; i < count; i++)`, with no jump out of it.
"""

from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

ID = "uncut-uneven-loops"
GROUP = "miscompilation"
MOVES_BARRIERS = True
AFTER = {"close-barrier-loops": "the rules for barriers must see which loops have one length"}


CURES = {
    "opencl-c": (
        c_rule(ID, f"{__package__}.c_returns", LOOP_WORDS, ["return"]),
        c_rule(ID, f"{__package__}.c_rewrite", LOOP_WORDS),
    )
}
