"""The rule on OpenCL C."""

from kshim.rules.drivers.support.c_rule import BARRIER_WORDS, LOOP_WORDS, c_rule

CURES = (
    c_rule("keep-loaded-values", f"{__package__}.c_rewrite", (*BARRIER_WORDS, *LOOP_WORDS, "sub_group")),
)
