"""What the tests of PoCL's rules share."""

import pytest

import kshim
from tests.rules.drivers.kernel_text import build, context, group_kernel, rewritten, run_opencl

RULES = (
    *("escapable-traps", "rejoin-before-return", "even-barrier-loops", "join-barrier-branches"),
    *("close-barrier-loops", "computed-global-id", "keep-loaded-values", "separate-huge-angles"),
    *("shared-local-scalars", "opaque-alpha", "split-wide-doubles", "uncut-uneven-loops"),
    *("join-loop-branches", "join-loops-near-barriers", "partial-sub-groups", "negated-group-all"),
    *("split-barrier-switches", "join-before-repeated-tests", "pad-closing-barriers"),
    "uncut-costly-loops",
)
ADDED = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"
TOP = """
#define SPIN(x) while (x) {}
typedef struct { int a, b; } pair;
int shared_first(local int *t, int v) { t[get_local_id(0)] = v; WAIT v = t[0]; return v; }
int alone(int v) { return v + get_global_id(0); }
"""
TREE = "for (int s = 4; s >= min(1, 2); s >>= 1) { if (me < s) t[me] += t[me + s]; WAIT }"
"""With the call in its test, `close-barrier-loops` edits it."""
SUM = "for (int i = 0; i < n; i++) s += in[i];"
UNEVEN_BREAK = "for (int i = 0; i < n; i++) {{ WAIT if ({}) break; }}"


def check_trigger(rule, body, part, top=TOP, options=()):
    """The body is edited so that it holds `part`, and every line keeps its number."""
    text = group_kernel(body, top)
    result = rewritten(rule, text, options=options)
    assert result != text and part in result
    assert result.rpartition("#line 1\n")[2].count("\n") == text.count("\n")


def check_near_miss(rule, body, top=TOP, options=()):
    text = group_kernel(body, top)
    assert rewritten(rule, text, options=options) is text


def all_rules(*more):
    """For a block that builds on this machine's PoCL with every one of its rules."""
    if context().devices[0].platform.name != "Portable Computing Language":
        pytest.skip("the device is not PoCL's")
    return kshim.configured(enable=",".join((*RULES, *more)), strict=True)


def check_result(body, want, top=""):
    import numpy as np

    me = np.arange(8, dtype=np.int32)
    with all_rules():
        got = run_opencl(build(group_kernel(body, top)), "k", me, np.zeros_like(me), np.int32(8))
    assert got.tolist() == want(me).tolist()
