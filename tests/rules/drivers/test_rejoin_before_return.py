import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import (
    checked_run,
    group_kernel,
    left_alone,
    rewritten,
)
from tests.rules.drivers.pocl import (
    check_near_miss,
    check_result,
    check_trigger,
)

RULE = "rejoin-before-return"


@pytest.mark.parametrize(
    ("body", "part"),
    [
        ("if (me < 3) { if (me >= n) return; t[me] = 1; } WAIT", "goto kshim_meet"),
        ("for (int i = 0; i < me; i++) if (in[i] < 0) return; WAIT", "goto kshim_meet"),
        ("for (int i = 0; i < n; i++) { WAIT if (i == n - 1 && me) return; }", "& ((i < n) != 0)"),
        ("for (int i = 0; i < in[i]; i++) { WAIT if (i == n - 1 && me) return; }", "goto kshim_meet"),
    ],
)
def test_a_trigger_is_edited_and_keeps_its_lines(body, part):
    check_trigger(RULE, body, part)


@pytest.mark.parametrize(
    "body",
    [
        "if (me >= n) return; WAIT",
        "if (n > 3) { if (n > 9) return; t[me] = 1; } WAIT",
        "WAIT if (me < 3) { if (me >= n) return; out[me] = 1; }",
        "if (me < 3) { if (me >= n) return; out[me] = 1; }",
    ],
)
def test_a_near_miss_is_untouched(body):
    check_near_miss(RULE, body)


GUARDED = """if (me >= {}) return; int s = me; // a comment
    for (int r = 0; r < n; r++) {{ if (n == {}) {{ t[me] = s; WAIT s = t[me ^ 1]; WAIT }} s += r; }}
    out[me] = s;"""


def test_a_group_that_no_item_leaves_gets_a_copy_that_is_not_in_lockstep():
    copy = rewritten(RULE, group_kernel(GUARDED.format("n", 8))).partition("if (!kshim_left)")[2]
    copy, _, rest = copy.partition("return; }")
    assert copy.count("barrier") == 2 and "r < n" in rest and "barrier(CLK_LOCAL_MEM_FENCE)" not in rest


@pytest.mark.parametrize("more", ["\n#define X\n", "end: ;", "local int u[8];", "out[9] = __LINE__;"])
def test_a_rest_that_cannot_be_copied_runs_in_lockstep(more):
    result = rewritten(RULE, group_kernel(GUARDED.format("n", 8) + more))
    assert "kshim_left" not in result and "goto kshim_meet" in result


@pytest.mark.parametrize("value", ["HERE", "__COUNTER__", "__builtin_LINE()"])
def test_so_does_one_that_would_see_that_it_is_a_copy(value):
    text = group_kernel(GUARDED.format("n", 8) + f"out[9] = {value};")
    assert "kshim_left" not in rewritten(RULE, text, options=["-DHERE=__LINE__"] * (value == "HERE"))


def test_so_does_one_that_completes_a_struct():
    body = "struct f *p; " + GUARDED.format("n", 8) + "struct f { int a; } own = {s}; p = &own; *out = p->a;"
    assert "kshim_left" not in rewritten(RULE, group_kernel(body))


def test_so_does_one_after_a_switch_with_a_barrier():
    text = group_kernel("switch (n) { case 1: WAIT } " + GUARDED.format("n", 8))
    assert "kshim_left" not in rewritten(RULE, text)


def test_so_does_one_with_another_return():
    text = group_kernel(GUARDED.format("n", 8) + "if (s > me) return; out[me]++;")
    assert "kshim_left" not in rewritten(RULE, text)


def test_so_does_one_with_a_sub_groups_call():
    body = "if (me & 1) { if (in[me] < 0) return; t[me] = 1; }"
    body += "for (int i = 0; i < n; i++) out[me] += sub_group_reduce_add(i);"
    assert "goto kshim_meet" in rewritten(RULE, group_kernel(body))


def test_a_loop_may_test_a_float_in_opencl_1_1():
    text = group_kernel("for (float i = 3; i; i -= 1) { WAIT if (in[me] < 0) return; }")
    assert "round_end_kshim" in rewritten(RULE, text, options=["-cl-std=CL1.1"])


AHEAD = [
    "t[me] = me; WAIT",
    "for (int i = 0; i < me; i++) t[me] = i;",
    "if (in[me] < 0) return; int next = in[me];",
    "if (me & 1) { if (in[me] < 0) return; t[me] = 1; }",
]


@pytest.mark.parametrize("ahead", AHEAD)
def test_a_guard_need_not_be_at_the_start_for_a_copy(ahead):
    result = rewritten(RULE, group_kernel(ahead + GUARDED.format("n", 8)))
    assert "kshim_left" in result and "kshim_meet" not in result


@pytest.mark.host("pyopencl")
@pytest.mark.parametrize("ahead", AHEAD)
def test_and_some_items_may_leave_there(ahead):
    check_result(ahead + GUARDED.format("n - 3", 0), lambda me: (me + 28) * (me < 5))


def test_a_copy_has_spaces_where_the_rest_has():
    text = group_kernel(GUARDED.format("n", 8) + "out[9] = sizeof(TEXT(a+ b));", "#define TEXT(x) #x")
    assert rewritten(RULE, text).count("TEXT(a+ b)") == 2


@pytest.mark.host("pyopencl")
@pytest.mark.parametrize(("staying", "waits_at"), [(8, 8), (8, 0), (4, 0)])
def test_both_copies_give_the_same(staying, waits_at):
    check_result(GUARDED.format(f"n - {8 - staying}", waits_at), lambda me: (me + 28) * (me < staying))


def test_a_return_ahead_of_a_helper_that_may_never_wait_draws_a_warning():
    top = "int rounds(int v, int n) { for (int i = 0; i < n; i++) { if (n > 9) WAIT v += i; } return v; }"
    text = group_kernel("if (me < 3) return; out[me] = rounds(me, n);", top)
    assert "the call on line 4 waits for the group only sometimes" in left_alone(RULE, text)


@pytest.mark.host("pyopencl")
def test_a_copy_by_the_whole_group():
    body = """event_t copied = async_work_group_copy(t, in, 8, 0); wait_group_events(1, &copied);
    if (me & 1) { if (me >= n) return; out[me] = 100; }
    WAIT out[me] += t[7 - me];"""
    check_result(body, lambda me: 100 * (me & 1) + 7 - me)


@pytest.mark.host("pyopencl")
def test_a_return_that_some_do_take():
    body = "for (int i = 0; i < 3; i++) { WAIT if (i == 2 && me < 5) return; out[me]++; }"
    check_result(body, lambda me: 2 + (me >= 5))


@pytest.mark.host("pyopencl")
@right.script
def test_a_return_that_no_item_takes():
    top = """int mirrored(local int t[8], int me, int n) {
        if (me < n) { if (me > n) return -1; }
        WAIT return t[7 - me];
    }"""
    body = """t[me] = me; out[me] = mirrored(t, me, n);"""
    return checked_run(body, lambda me: 7 - me, top)


test_the_advice = advice(
    "pyopencl/untaken_return__partly_filled_group",
    ("if (me >= room) return;\n        tile", "if (me < room) tile"),
)
