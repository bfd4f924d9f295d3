"""What each of PoCL's rules edits, what it leaves byte for byte, and what it warns of."""

import pytest

from tests.rules.drivers.kernel_text import left_alone, rewritten
from tests.rules.drivers.pocl.kernels import RULES, kernel

ADDED = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"
TOP = """
#define SPIN(x) while (x) {}
typedef struct { int a, b; } pair;
int shared_first(local int *t, int v) { t[get_local_id(0)] = v; WAIT v = t[0]; return v; }
int alone(int v) { return v + get_global_id(0); }
"""
TREE = "for (int s = 4; s; s >>= 1) { if (me < s) t[me] += t[me + s]; WAIT }"
UNEVEN_BREAK = "for (int i = 0; i < n; i++) {{ WAIT if ({}) break; }}"

# For each rule: a body, and a part of what it becomes.
TRIGGERS = {
    "escapable-traps": [
        ("if (in[me] < 0) while (1) {}", "while ((volatile int){!!(1)})"),
        ("if (in[me] < 0) for (;;);", "for (; (volatile int){1};)"),
        ("do { out[me]++; } while (n < 0);", "(volatile int){!!(n < 0)}"),
        ("if (n < 0) { again: goto again; }", "if ((volatile int){1}) goto again;"),
        ("if (n < 0) __builtin_trap();", "__builtin_debugtrap()"),
        ("if (n < 0) __builtin_unreachable();", "while ((volatile int){1}) { }"),
        ("SPIN(n < 0) SPIN(n-- > 0)", "SPIN(n-- > 0)"),
    ],
    "rejoin-before-return": [
        ("if (me < 3) { if (me >= n) return; t[me] = 1; } WAIT", "goto kshim_meet"),
        ("for (int i = 0; i < me; i++) if (in[i] < 0) return; WAIT", "goto kshim_meet"),
        ("for (int i = 0; i < n; i++) { WAIT if (i == n - 1 && me) return; }", "goto kshim_meet"),
    ],
    "even-barrier-loops": [
        ("for (int j = 0; j < in[me]; j++) if (j == 0) WAIT", "kshim_resume"),
        ("if (me & 1) { out[me] = 1; if (n < 0) WAIT }", "kshim_resume"),
        (UNEVEN_BREAK.format("alone(1) > 4 - i"), "kshim_resume"),
    ],
    "join-barrier-branches": [
        ("if (n) { WAIT if (!me) out[8] = 1; } out[me] = 2;", f"out[8] = 1; barrier({ADDED}); }}"),
        ("switch (n) { case 1: WAIT if (me) out[me] = 1; break; }", f"barrier({ADDED}); break;"),
        ("if (me < n || in[me] > 0) { WAIT }", "(volatile int){!!(me < n || in[me] > 0)}"),
    ],
    "close-barrier-loops": [
        (TREE, f"s; barrier({ADDED}), s >>= 1"),
        ("while (n--) { WAIT if (me) t[me]++; }", f"for (; n--; barrier({ADDED}))"),
        ("do { WAIT if (me) t[me]++; } while (n--);", f"while (barrier({ADDED}), n--)"),
    ],
    "computed-global-id": [
        ("if (n) WAIT out[get_global_id(0)] = 1;", "out[kshim_global_id(0)]"),
        ("if (!n) return; WAIT out[0] = alone(1);", "v + kshim_global_id(0)"),
    ],
    "keep-loaded-values": [
        ("int h = t[7 - me]; WAIT t[me] = h;", "kshim_keep_int(t[7 - me])"),
        ("int h = in[7 - me] + 1; WAIT out[me] = h;", "kshim_keep_int(in[7 - me])"),
        ("int h = out[me]; for (int i = 0; i < n; i++) out[me] += h;", "kshim_keep_int(out[me])"),
        ("int2 h = vload2(me / 2, t); WAIT t[me] = h.x;", "kshim_keep_int2(vload2("),
        ("local pair p[8]; pair h = p[7 - me]; WAIT p[me] = h;", "kshim_volatile((p[7 - me]))"),
    ],
    "separate-huge-angles": [
        ("out[0] = tan((float3)(n)).x;", "kshim_tan_float3("),
        ("float4 c; out[0] = sincos((float4)(n), &c).x;", "kshim_sincos_float4_private("),
    ],
}
NEAR_MISSES = {
    "escapable-traps": [
        "while (1) if (in[me]++ > 3) break;",
        "for (int i = 0; i < n; i++) out[i] = 0;",
        "while (*(volatile global int *)in) {}",
        "while (atomic_cmpxchg(in, 0, 1)) {}",
        "while (in[0]) out[0]--;",
        "do { out[me] = 1; } while (0);",
    ],
    "rejoin-before-return": [
        "if (me >= n) return; WAIT",
        "if (n > 3) { if (n > 9) return; t[me] = 1; } WAIT",
        "WAIT if (me < 3) { if (me >= n) return; out[me] = 1; }",
        "if (me < 3) { if (me >= n) return; out[me] = 1; }",
    ],
    "even-barrier-loops": [
        TREE,
        "for (int i = me; i < n; i += 8) { WAIT out[i] = 1; }",
        "for (int j = 0; j < in[get_group_id(0)]; j++) if (j == 0) WAIT",
        UNEVEN_BREAK.format("shared_first(t, me) > i"),
        "int size = get_local_size(0);" + UNEVEN_BREAK.format("(size == 1 ? alone(1) : t[0]) > i"),
    ],
    "join-barrier-branches": [
        "if (n) { if (!me) out[8] = 1; WAIT }",
        "if (n) { WAIT out[me] = 1; }",
        "if (n) { if (!me) out[8] = 1; } WAIT",
    ],
    "close-barrier-loops": [
        "for (int i = 0; i < n; i++) { t[me] += i; WAIT }",
        "WAIT for (int i = 0; i < n; i++) if (me) t[me]++;",
        # Some items have left, so a barrier that really ran would be invalid.
        "if (me & 1) return; for (int i = 0; i < n; i++) { if (n < 0) WAIT if (me) t[me]++; }",
    ],
    "computed-global-id": ["WAIT out[get_global_id(0)] = 1;", "if (n) out[get_global_id(0)] = 1;"],
    "keep-loaded-values": [
        "t[me] = in[me]; WAIT out[me] = t[7 - me];",
        "int h = t[7 - me]; WAIT out[me] = h;",
        "int h = out[me]; out[me] = 0; out[me + 8] = h;",
    ],
    "separate-huge-angles": [
        "out[0] = sin((float)n);",
        "out[0] = sinh((float4)(n)).x + asin((float2)(n)).x;",
    ],
}


@pytest.mark.parametrize(("rule", "body", "part"), [(r, *one) for r in RULES for one in TRIGGERS[r]])
def test_a_trigger_is_edited_and_keeps_its_lines(rule, body, part):
    text = kernel(body, TOP)
    result = rewritten(rule, text)
    assert result != text and part in result
    assert result.rpartition("#line 1\n")[2].count("\n") == text.count("\n")


@pytest.mark.parametrize(("rule", "body"), [(rule, body) for rule in RULES for body in NEAR_MISSES[rule]])
def test_a_near_miss_is_untouched(rule, body):
    text = kernel(body, TOP)
    assert rewritten(rule, text) is text


@pytest.mark.parametrize(
    "setup",
    [
        "int size = get_local_size(0); n += get_local_id(1);",
        "int size = get_local_size(0); n = atomic_inc(in);",
        "int size = get_local_size(0); size /= 8;",
        "int size = get_local_size(1);",
    ],
)
def test_a_branch_that_only_looks_made_for_groups_of_one_still_parts_the_items(setup):
    body = "for (int i = 0; i < 4; i++) { WAIT if ((size == 1 ? alone(n) : t[0]) > i) break; }"
    assert "kshim_resume" in rewritten("even-barrier-loops", kernel(setup + body, TOP))


def test_a_helper_that_nothing_calls_is_edited_only_if_another_program_can_call_it():
    helper = "void check(int x) { if (x) for (;;); }"
    for qualifier, call, is_edited in (("static", "", False), ("static", "check(n);", True), ("", "", True)):
        text = kernel(call, f"{qualifier} {helper}")
        assert (rewritten("escapable-traps", text) != text) is is_edited


def test_a_shape_that_cannot_be_rewritten_is_reported_with_its_line():
    top = "int total(int v) { if (v) WAIT return v; }"
    text = kernel("for (int j = 0; j < in[me]; j++) if (total(!j)) out[me]++;", top)
    assert "on line 4 is left: the group waits within a condition" in left_alone("even-barrier-loops", text)


def test_helpers_are_not_static_in_opencl_c_1_1():
    result = rewritten(
        "separate-huge-angles", kernel("out[0] = sin((float2)(n)).x;"), options=["-cl-std=CL1.1"]
    )
    assert result.startswith("float2 kshim_sin_float2(")
