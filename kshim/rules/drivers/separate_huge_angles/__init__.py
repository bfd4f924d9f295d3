"""The tiny lanes of a vector's sine, cosine or tangent are worked out apart from its huge lanes.

If one lane of a float vector is 2**23 or more, PoCL's library reduces every lane by its method for huge
angles, which is wrong for tiny ones. The trigger is `sin`, `cos`, `tan`, `sincos` or a `half_` form of these
on such a vector.

Before::

    v[0] = sin(v[0]);

After::

    v[0] = kshim_sin_float4(v[0]);

The helper makes the same call. Only if a lane is huge does it make a second, for the lanes below 2**-7, so
every other result keeps its bits.

To avoid it: Call the function on each lane by itself.
"""

from kshim.rules.drivers.support.c_rule import c_rule

ID = "separate-huge-angles"
GROUP = "miscompilation"


CURES = {"opencl-c": (c_rule(ID, f"{__package__}.c_rewrite", ["sin", "cos", "tan"]),)}
