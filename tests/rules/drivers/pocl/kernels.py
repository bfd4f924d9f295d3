"""Small work-group kernels, written as their bodies."""

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
RULES = (
    *("escapable-traps", "rejoin-before-return", "even-barrier-loops", "join-barrier-branches"),
    *("close-barrier-loops", "computed-global-id", "keep-loaded-values", "separate-huge-angles"),
)


def kernel(body, top=""):
    """`WAIT` stands for a barrier. The body is on line 4 if `top` is one line."""
    return f"""{top}
kernel void k(global int *in, global int *out, int n) {{
  local int t[8]; int me = get_local_id(0);
  {body}
}}
""".replace("WAIT", BARRIER)
