"""Three-wide `half_` and `native_` math builtins are computed lane by lane.

The trigger is a call of one of them on a vector of three. `half_exp10`, `half_powr` and `native_exp2` are
reported to have given wrong lanes there, on drivers whose versions are not known.

Before::

    out[i] = half_powr(x[i], y[j++]);

After::

    static float3 kshim_half_powr(float3 a, float3 b) {
        return (float3)(half_powr(a.x, b.x), half_powr(a.y, b.y), half_powr(a.z, b.z));
    }
    out[i] = kshim_half_powr(x[i], y[j++]);

These builtins are defined on each lane alone, and the helper evaluates each argument once. Their accuracy
is up to the driver, so the last bits may differ from those of its vector form. No driver that was tried shows
the bug, so the rule is off until enabled.

To avoid it: Call the function on each lane by itself.
"""

from kshim.core.cures import Kernel, Rewrite
from kshim.ir.opencl import may_spell
from kshim.rules.drivers.split_vec3_math.builtins import PREFIXES

ID = "split-vec3-math"
GROUP = "opt-in"


def apply(text: str, kernel: Kernel) -> str:
    if not may_spell(text, kernel.options, PREFIXES):
        return text
    from kshim.rules.drivers.split_vec3_math.c_rewrite import rewrite

    return rewrite(text, kernel.options)


CURES = {"opencl-c": (Rewrite(apply),)}
