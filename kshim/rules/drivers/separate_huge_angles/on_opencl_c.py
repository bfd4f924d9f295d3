"""The rule on OpenCL C."""

from kshim.rules.drivers.support.c_rule import c_rule

CURES = (c_rule("separate-huge-angles", f"{__package__}.c_rewrite", ["sin", "cos", "tan"]),)
