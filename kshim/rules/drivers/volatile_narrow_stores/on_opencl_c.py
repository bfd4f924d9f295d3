"""The rule on OpenCL C."""

from kshim.rules.drivers.support.c_rule import c_rule

_MODULE = "kshim.rules.drivers.support.narrow_stores.c_rewrite"
_NARROW_TYPES = ("char", "short", "half", "bool", "_Float16", "__fp16", "packed")

CURES = (c_rule("volatile-narrow-stores", _MODULE, _NARROW_TYPES, stage="last"),)
