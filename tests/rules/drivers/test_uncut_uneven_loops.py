import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import (
    checked_run,
)
from tests.rules.drivers.pocl import SUM, all_rules, check_near_miss, check_result, check_trigger

RULE = "uncut-uneven-loops"
UNEVEN = "(i < n) && get_local_id(0) <"
MOVED = "= 1; goto arm_end_kshim"


@pytest.mark.parametrize(
    ("body", "part"),
    [
        (f"for (int r = 0; r < 9; r++) {{ {SUM} if (r > me) break; }}", UNEVEN),
        (f"for (int r = 0; r < 9; r++) {{ {SUM} if (r > me) return; }}", UNEVEN),
        (f"if (n) {{ {SUM} if (!me) return; }} out[me] = s;", MOVED),
        (f"if (n) {{ if (!me) return; s++; }} {SUM}", UNEVEN),
        (f"if (n) {{ {SUM} if (!me) return; {SUM} }} out[me] = s;", MOVED),
        (f"if (n) {{ if (n > 2) {{ {SUM} if (!me) return; }} s++; }} out[me] = s;", UNEVEN),
        (f"if (!n) return; {SUM} if (s < me) return; if (me & 1) out[me] = s;", UNEVEN),
        (f"if (!n) {{ out[me] = 1; return; }} {SUM} if (s < me) return; out[me] = s;", UNEVEN),
        (f"if (n) {{ {SUM} if (s < me) return; out[me] = s; }} else out[me] = 1;", MOVED),
        (f"do {{ {SUM} }} while (s < me);", UNEVEN),
        (f"for (int r = 0; r <= (me & 3); r++) {{ {SUM} }}", UNEVEN),
    ],
)
def test_a_trigger_is_edited_and_keeps_its_lines(body, part):
    check_trigger(RULE, f"int s = 0; {body}", part)


@pytest.mark.parametrize(
    "body",
    [
        f"for (int r = 0; r < 9; r++) {{ {SUM} if (r > n) break; }}",
        f"for (int r = 0; r < 9; r++) {{ if (r > me) break; {SUM} }}",
        f"if (me >= n) return; for (int r = 0; r < 9; r++) {{ {SUM} if (r > me) break; }}",
        f"{SUM} if (!me) return; out[me] = s;",
        f"if (!n) return; {SUM} if (s < me) return; out[me] = s;",
        f"if (n) {{ {SUM} if (s < me) return; out[me] = s; }}",
        f"do {{ {SUM} }} while (s < n);",
        f"for (int r = me; r < 99; r += 8) {{ {SUM} }}",
        "for (int r = 0; r < n; r++) if (in[r] == me) break;",
        "do { for (int i = 0; i < n; i++) s = s * 31 + in[i]; } while (s < me);",
        "do { for (int i = 0; i < n; i++) s += s >> in[i]; } while (s < me);",
        "do { for (int i = 0; i < n; i++) s += in[i] * 0.5f; } while (s < me);",
        "do { for (int i = 0; i < n; i++) out[8 * i + me] += 1; } while (++s < me);",
    ],
)
def test_a_near_miss_is_untouched(body):
    check_near_miss(RULE, f"int s = 0; {body}")


@pytest.mark.host("pyopencl")
def test_an_old_or_odd_loop_builds_with_no_warning():
    top = """int total(global int *in, int n) {
        int i = 0, s = 0; while (1) { s += in[i]; if (++i == n) return s; }
    }"""
    body = f"""int s = 0, get_local_id = me; for (int r = 0; r < 9; r++) {{
        #pragma unroll 4
        {SUM}
        s += total(in, n); for (float x = n; x; x--) s++; if (r > me / 8) break;
    }} out[me] = s + get_local_id;"""
    with all_rules():
        checked_run(body, lambda me: me + 128, top, "-cl-std=CL1.1 -Werror")()


@pytest.mark.host("pyopencl")
@right.script
def test_items_that_all_leave_in_one_round():
    body = f"int s = me; for (int r = 0; r < 9; r++) {{ {SUM} if (r > me / 8) break; }} out[me] = s;"
    return checked_run(body, lambda me: me + 56)


@pytest.mark.host("pyopencl")
def test_a_moved_return_still_skips_the_rest():
    body = f"""int s = me; if (n > 2) {{ {SUM} if (s & 1) return; int two = 2; s *= two; }} else s = 0;
    out[me] = s;"""
    check_result(body, lambda me: 2 * (me + 28) * (1 - me % 2))


test_the_advice = advice(
    "pyopencl/overlooked_jump__steps_to_a_limit",
    ("step < 9", "step < v[me] - v[me & 4] + 1"),
    ("if (step >= me % 4) break;", ""),
)
