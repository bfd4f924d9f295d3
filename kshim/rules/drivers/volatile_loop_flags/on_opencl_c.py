"""The rule on OpenCL C. libclang is loaded only for a program that may have a loop or a marked variable."""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.opencl import may_spell
from kshim.rules.drivers.volatile_loop_flags import named


def apply(text: str, kernel: Kernel) -> str:
    marks = named.marks()
    if not marks and not may_spell(text, kernel.options, ["for", "while", "goto"]):
        return text
    from kshim.rules.drivers.volatile_loop_flags.c_rewrite import rewrite

    return rewrite(text, kernel.options, marks)


CURES = (Rewrite(apply),)
