"""The rule on OpenCL C. libclang is loaded only for a program that may have a loop."""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.opencl import may_spell


def apply(text: str, kernel: Kernel) -> str:
    if not may_spell(text, kernel.options, ["for", "while", "goto"]):
        return text
    from kshim.rules.drivers.scalarize_small_aggregates.c_rewrite import rewrite

    return rewrite(text, kernel.options)


CURES = (Rewrite(apply, stage="last"),)
