"""An endless loop or a trap gets an exit that is never taken, so that PoCL compiles the kernel correctly.

PoCL runs the code between two barriers as a loop over the work-items. A block with no way on leaves that
loop without a single exit, so the kernel hangs or goes wrong even if no work-item enters the block. The
trigger is a loop that nothing in it can end, `__builtin_trap` or `__builtin_unreachable`.

Before::

    if (x < 0) while (1) {}

After::

    if (x < 0) while ((volatile int){!!(1)}) {}

The condition has the same value, but the compiler cannot know it. A work-item that enters still spins, and
a trap still ends the process.

To avoid it: Let the endless loop test a volatile variable: `volatile int on = 1; while (on) {}`.
"""

from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

ID = "escapable-traps"
GROUP = "miscompilation"


CURES = {
    "opencl-c": (
        c_rule(ID, f"{__package__}.c_rewrite", (*LOOP_WORDS, "__builtin_trap", "__builtin_unreachable")),
    )
}
