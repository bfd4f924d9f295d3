import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import (
    checked_run,
    group_kernel,
    rewritten,
)
from tests.rules.drivers.pocl import (
    check_near_miss,
    check_trigger,
)

RULE = "escapable-traps"


@pytest.mark.parametrize(
    ("body", "part"),
    [
        ("if (in[me] < 0) while (1) {}", "while ((volatile int){!!(1)})"),
        ("if (in[me] < 0) for (;;);", "for (; (volatile int){1};)"),
        ("do { out[me]++; } while (n < 0);", "(volatile int){!!(n < 0)}"),
        ("if (n < 0) { again: goto again; }", "if ((volatile int){1}) goto again;"),
        ("if (n < 0) __builtin_trap();", "__builtin_debugtrap()"),
        ("if (n < 0) __builtin_unreachable();", "while ((volatile int){1}) { }"),
        ("SPIN(n < 0) SPIN(n-- > 0)", "SPIN(n-- > 0)"),
    ],
)
def test_a_trigger_is_edited_and_keeps_its_lines(body, part):
    check_trigger(RULE, body, part)


@pytest.mark.parametrize(
    "body",
    [
        "while (1) if (in[me]++ > 3) break;",
        "for (int i = 0; i < n; i++) out[i] = 0;",
        "while (*(volatile global int *)in) {}",
        "while (atomic_cmpxchg(in, 0, 1)) {}",
        "while (in[0]) out[0]--;",
        "do { out[me] = 1; } while (0);",
    ],
)
def test_a_near_miss_is_untouched(body):
    check_near_miss(RULE, body)


def test_a_helper_that_nothing_calls_is_edited_only_if_another_program_can_call_it():
    helper = "void check(int x) { if (x) for (;;); }"
    for qualifier, call, is_edited in (("static", "", False), ("static", "check(n);", True), ("", "", True)):
        text = group_kernel(call, f"{qualifier} {helper}")
        assert (rewritten(RULE, text) != text) is is_edited


@pytest.mark.host("pyopencl")
@right.script
def test_loops_and_traps_that_no_item_enters():
    top = """__attribute__((noreturn)) void halt(void) { for (;;); }
    int spin(int n) { while (1) { if (n) return 1; } }"""
    body = """if (n < 0) halt(); out[me] = spin(n) + me;"""
    return checked_run(body, lambda me: me + 1, top)


test_the_advice = advice(
    "pyopencl/untaken_trap__row_leaders", ("while (1) {}", "{ volatile int on = 1; while (on) {} }")
)
