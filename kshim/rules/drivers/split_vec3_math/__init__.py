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
is up to the driver, so the last bits may differ from those of its vector form.
"""
