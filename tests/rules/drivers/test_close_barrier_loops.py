import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import (
    checked_run,
)
from tests.rules.drivers.pocl import (
    ADDED,
    TREE,
    check_near_miss,
    check_trigger,
)

RULE = "close-barrier-loops"
PLAIN_TREE = TREE.replace("min(1, 2)", "1")
COUNTED = "for (int i = 0; i < get_local_size(0); i++) {{ if (me == {}) t[0]++; WAIT }}"


@pytest.mark.parametrize(
    ("body", "part"),
    [
        (TREE, f"; barrier({ADDED}), s >>= 1"),
        (PLAIN_TREE.replace("if (me < s)", "if (n) break; if (me < s)"), f"; barrier({ADDED}), s >>= 1"),
        (COUNTED.format("i + 1"), f"barrier({ADDED}), i++"),
        ("while (n--) { WAIT if (me) t[me]++; }", f"for (; n--; barrier({ADDED}))"),
        ("do { WAIT if (me) t[me]++; } while (n--);", f"while (barrier({ADDED}), n--)"),
    ],
)
def test_a_trigger_is_edited_and_keeps_its_lines(body, part):
    check_trigger(RULE, body, part)


@pytest.mark.parametrize(
    "body",
    [
        "for (int i = 0; i < n; i++) { t[me] += i; WAIT }",
        PLAIN_TREE,
        COUNTED.format("i"),
        "WAIT for (int i = 0; i < n; i++) if (me) t[me]++;",
        # Some items have left, so a barrier that really ran would be invalid.
        "if (me & 1) return; for (int i = 0; i < n; i++) { if (n < 0) WAIT if (me) t[me]++; }",
    ],
)
def test_a_near_miss_is_untouched(body):
    check_near_miss(RULE, body)


@pytest.mark.host("pyopencl")
@right.script
def test_a_tree_sum_in_a_helper():
    top = """int total(local int t[8], int me) {
        for (int s = 4; s >= min(1, 2); s >>= 1) { if (me < s) t[me] += t[me + s]; WAIT }
        return t[0];
    }"""
    body = """t[me] = me; WAIT out[me] = me + total(t, me);"""
    return checked_run(body, lambda me: me + 28, top)


test_the_advice = advice(
    "pyopencl/strided_then_tree__extremes",
    ("; gap <<= 1)", "; barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE), gap <<= 1)"),
)
