"""The rule on OpenCL C. libclang is loaded only for a program that may have a loop."""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.opencl import may_spell
from kshim.ir.source import keeping_places
from kshim.rules.drivers.support.c_rule import LOOP_WORDS, c_rule

_protect = c_rule("scalarize-small-aggregates", "kshim.rules.drivers.support.narrow_stores.c_rewrite").apply


def apply(text: str, kernel: Kernel) -> str:
    if not may_spell(text, kernel.options, LOOP_WORDS):
        return text
    from kshim.rules.drivers.scalarize_small_aggregates.c_rewrite import rewrite

    split = rewrite(text, kernel.options)
    # A copy of a split aggregate becomes narrow stores, which is the trigger again.
    return text if split == text else keeping_places(split, _protect(split, kernel))


CURES = (Rewrite(apply, stage="last"),)
