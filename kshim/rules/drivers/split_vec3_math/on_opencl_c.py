"""The rule on OpenCL C. libclang is loaded only for a program that may name such a builtin."""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.opencl import may_spell
from kshim.rules.drivers.split_vec3_math.builtins import PREFIXES


def apply(text: str, kernel: Kernel) -> str:
    if not may_spell(text, kernel.options, PREFIXES):
        return text
    from kshim.rules.drivers.split_vec3_math.c_rewrite import rewrite

    return rewrite(text, kernel.options)


CURES = (Rewrite(apply),)
