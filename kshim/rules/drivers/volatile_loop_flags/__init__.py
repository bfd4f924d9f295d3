"""Flags set in a loop and read after it become volatile.

The trigger is a private integer that a loop sets under a condition, and that is tested after the loop or
in the loop's condition. The result of a helper that returns from inside a loop is such a flag too. clspv
threads each of the loop's exits straight to its side of the test, and then loses the loop's back edge, so
the search stops after one pass. KSHIM_VOLATILE and kshim.mark_volatile name further variables.

Before::

    bool seen = false;
    for (uint k = 0; k < i; ++k)
        if (where[k] == j) { seen = true; break; }
    if (!seen) ...

After::

    volatile bool seen = false;
    for (uint k = 0; k < i; ++k)
        if (where[k] == j) { seen = true; break; }
    if (!seen) ...

No other work-item can see a private variable, so `volatile` only forbids optimisations of it. In
OpenCL C, a `return` or `goto` out of such a loop first goes to the loop's end, and on from there. A flag is
left, with a warning, if its address goes to a builtin or such a jump is in a macro that is used twice.
Members of structs and arrays are not flags. The rule only steers clspv's optimiser, so other shapes may stay
wrong.

To avoid it: Declare the flag `volatile`.
"""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.opencl import may_spell
from kshim.rules.drivers.volatile_loop_flags import named

ID = "volatile-loop-flags"
GROUP = "miscompilation"


def apply(text: str, kernel: Kernel) -> str:
    marks = named.marks()
    if not marks and not may_spell(text, kernel.options, ["for", "while", "goto"]):
        return text
    from kshim.rules.drivers.volatile_loop_flags.c_rewrite import rewrite

    return rewrite(text, kernel.options, marks)


CURES = {"opencl-c": (Rewrite(apply),)}
