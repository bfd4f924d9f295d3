"""The rule on OpenCL C."""

from kshim.rules.drivers.support.c_rule import BARRIER_WORDS, c_rule

CURES = (c_rule("join-barrier-branches", f"{__package__}.c_rewrite", BARRIER_WORDS),)
