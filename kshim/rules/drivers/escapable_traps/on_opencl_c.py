"""The rule on OpenCL C."""

from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

CURES = (
    c_rule(
        "escapable-traps",
        f"{__package__}.c_rewrite",
        (*LOOP_WORDS, "__builtin_trap", "__builtin_unreachable"),
    ),
)
