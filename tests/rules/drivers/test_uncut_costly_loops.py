import pytest

from tests.rules.advice import advice
from tests.rules.drivers.pocl import check_near_miss, check_result, check_trigger

RULE = "uncut-costly-loops"
ROUNDS = """float s = 0;
    for (int r = 0; r < 9; r++) {{ for (int i = 0; i < n; i++) s += in[i]; if (r >= {}) break; }}
    out[me] = s;"""


def test_a_loop_over_floats_is_edited_and_keeps_its_lines():
    check_trigger(RULE, ROUNDS.format("me"), "(i < n) && get_local_id(0) <")


def test_one_that_all_leave_together_is_untouched():
    check_near_miss(RULE, ROUNDS.format("n"))


@pytest.mark.host("pyopencl")
def test_each_item_leaves_in_its_own_round():
    check_result(ROUNDS.format("me"), lambda me: 28 * (me + 1))


test_the_advice = advice(
    "pyopencl/costly_loop__floats_to_a_limit",
    ("step < 9", "step < v[me] - v[me & 4] + 1"),
    ("if (step >= me % 4) break;", ""),
)
