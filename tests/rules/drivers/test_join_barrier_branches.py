import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import (
    checked_run,
)
from tests.rules.drivers.pocl import (
    ADDED,
    check_near_miss,
    check_trigger,
)

RULE = "join-barrier-branches"


@pytest.mark.parametrize(
    ("body", "part"),
    [
        ("if (n) { WAIT if (!me) out[8] = 1; } out[me] = 2;", f"out[8] = 1; barrier({ADDED}); (void)"),
        ("if (n) { WAIT if (me) t[me]++; } else { n = 7; }", f"n = 7; barrier({ADDED});"),
        ("if (n) { WAIT if (me) t[me]++; WAIT } else { WAIT }", "(void)(volatile int){0};"),
        ("while (n--) { if (n & 1) continue; WAIT if (me) continue; t[0]++; }", "if (me) goto round_end"),
        ("if (n) { n = sub_group_reduce_add(me); if (!me) out[8] = n; }", f"out[8] = n; barrier({ADDED});"),
        ("switch (n) { case 1: WAIT if (me) out[me] = 1; break; }", f"barrier({ADDED}); break;"),
        ("if (me < n || in[me] > 0) { WAIT }", "(volatile int){!!(me < n || in[me] > 0)}"),
        (
            "if (!in[me]) return; if (me < n || in[me]) { WAIT if (!me) out[8] = 1; }",
            f"out[8] = 1; barrier({ADDED});",
        ),
    ],
)
def test_a_trigger_is_edited_and_keeps_its_lines(body, part):
    check_trigger(RULE, body, part)


@pytest.mark.parametrize(
    "body",
    [
        "if (n) { if (!me) out[8] = 1; WAIT }",
        "if (n) { WAIT out[me] = 1; }",
        "if (n) { if (!me) out[8] = 1; } WAIT",
        "if (n) { t[me] = 1; WAIT } else { t[me] = 2; WAIT }",
        "while (n--) { WAIT if (me) continue; t[0]++; }",
    ],
)
def test_a_near_miss_is_untouched(body):
    check_near_miss(RULE, body)


@pytest.mark.host("pyopencl")
@right.script
def test_a_branch_that_ends_in_a_condition_on_the_item():
    top = """void copy(global int out[], local int t[8], int me) { if (me > 2) out[me] = t[7 - me]; }"""
    body = """t[me] = me; if (n) { WAIT copy(out, t, me); }"""
    return checked_run(body, lambda me: (7 - me) * (me > 2), top)


def test_a_continue_after_the_last_barrier_keeps_its_condition():
    """Hidden, it makes PoCL 3.1 get a right kernel wrong."""
    rest = "if (me == 1 || in[me] % 5 == 0) continue; out[me]++;"
    check_near_miss(RULE, f"for (int i = 0; i < n; i++) {{ WAIT {rest} }}")
    check_trigger(RULE, f"for (int i = 0; i < n; i++) {{ {rest} WAIT }}", "(volatile int){!!(me == 1")


test_the_advice = advice(
    "pyopencl/barrier_branch__leader_then_few",
    ("tile[7];\n", "tile[7];\nbarrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"),
)
