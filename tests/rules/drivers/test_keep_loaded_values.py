import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import (
    checked_run,
    group_kernel,
    rewritten,
)
from tests.rules.drivers.pocl import (
    SUM,
    check_near_miss,
    check_result,
    check_trigger,
)

RULE = "keep-loaded-values"


@pytest.mark.parametrize(
    ("body", "part"),
    [
        ("int h = t[7 - me]; WAIT t[me] = h;", "kshim_keep_int(t[7 - me])"),
        ("int h = in[7 - me] + 1; WAIT out[me] = h;", "kshim_keep_int(in[7 - me])"),
        ("int h = out[me]; for (int i = 0; i < n; i++) out[me] += h;", "kshim_keep_int(out[me])"),
        (
            "if (me < 0) return; int h = *out; for (int i = 0; i < n; i++) out[me] += h;",
            "kshim_keep_int(*out)",
        ),
        ("for (int i = 0, h = out[me]; i < n; i++) { t[me] += h; out[me] += i; }", "kshim_keep_int(out[me])"),
        ("int2 h = vload2(me / 2, t); WAIT t[me] = h.x;", "kshim_keep_int2(vload2("),
        ("local pair p[8]; pair h = p[7 - me]; WAIT p[me] = h;", "kshim_volatile((p[7 - me]))"),
        ("int h = t[7 - me]; t[me] = sub_group_reduce_add(1) + h;", "kshim_keep_int(t[7 - me])"),
        ("int h; __builtin_memcpy(&h, t + 7 - me, 4); WAIT t[me] = h;", "(t + 7 - me) + kshim_keep_uint(0)"),
        ("local char4 c[8]; char4 h = c[7 - me]; WAIT c[me] = h;", "(c + kshim_keep_uint(0))[7 - me]"),
        ("int h = __builtin_nontemporal_load(t); WAIT t[me] = h;", "(t) + kshim_keep_uint(0)"),
    ],
)
def test_a_trigger_is_edited_and_keeps_its_lines(body, part):
    check_trigger(RULE, body, part)


@pytest.mark.parametrize(
    "body",
    [
        "t[me] = in[me]; WAIT out[me] = t[7 - me];",
        "int h = t[7 - me]; WAIT out[me] = h;",
        "int h = out[me]; out[me] = 0; out[me + 8] = h;",
        "for (int i = 0; i < n; i++) { int h = out[8 * i + me]; out[8 * i + me] = h; }",
        "if (get_global_id(0) >= n) return; int h = out[me]; for (int i = 0; i < n; i++) out[me] += h;",
    ],
)
def test_a_near_miss_is_untouched(body):
    check_near_miss(RULE, body)


@pytest.mark.parametrize(
    "end",
    [
        "out[me] = h + s;",
        "if (me) { out[me] = abs(h + s); return; }",
        "if (n) out[me] += h; else out[me] = s;",
    ],
)
def test_the_store_that_ends_a_kernel_spoils_nothing(end):
    check_near_miss(RULE, f"int h = out[me], s = 0; {SUM} {end}")


@pytest.mark.parametrize(
    "end",
    [
        "in[me] = out[me] = h;",
        "vstore2((int2)(s, h), me, out);",
        "((global pair *)out)[me] = (pair){s, h};",
        "out[me] = 1 + h; in[me] = out[me] - 1;",
        "again: if (s++ < 9) out[me] += h; if (s < n) goto again;",
    ],
)
def test_a_store_that_another_may_follow_is_a_trigger(end):
    check_trigger(RULE, f"int h = out[me], s = 0; {SUM} {end}", "kshim_keep_int(out[me])")


@pytest.mark.host("pyopencl")
def test_a_kept_value_has_the_same_bits():
    body = """local float3 v[8]; v[me] = (float3)(-0.0f, as_float(0x7fc00001 + me), me); WAIT
    float3 held = v[7 - me]; WAIT v[me] = held; WAIT
    out[me] = as_int(v[me].y) - 0x7fc00001 + (as_int(v[me].x) != INT_MIN);"""
    check_result(body, lambda me: 7 - me)


def test_an_array_parameter_is_cured_like_a_pointer():
    top = "void mirror(local int rows[4][8], int me) { int h = rows[1][7 - me]; WAIT rows[1][me] = h; }"
    text = group_kernel("local int rows[4][8]; mirror(rows, me);", top)
    assert "kshim_keep_int(rows[1][7 - me])" in rewritten(RULE, text)


def test_a_parameter_that_is_no_pointer_is_no_buffer():
    top = "int f(int v, global int *in) { int *p = &v, h = in[0]; WAIT *p = 1; return h; }"
    text = group_kernel("f(n, in);", top)
    assert rewritten(RULE, text, options=["-cl-std=CL2.0"]) is text


def test_a_vector_of_a_width_that_has_no_name_is_read_as_volatile():
    top = "typedef int five __attribute__((ext_vector_type(5)));"
    text = group_kernel("local five v[8]; five h = v[7 - me]; WAIT v[me] = h;", top)
    assert "kshim_volatile((v[7 - me]))" in rewritten(RULE, text)


@pytest.mark.host("pyopencl")
@right.script
def test_loads_that_are_held_and_operands_that_are_never_loaded():
    top = """int first(global int in[], int me) { return in[me]; }"""
    body = """t[me] = me; WAIT
        __typeof__(t[0]) *tile = t;
        int held = first(in, me) + tile[7 - me] + sizeof(t[0] + 1); WAIT
        out[me] = held + me;"""
    return checked_run(body, lambda me: me + 11, top)


def test_a_load_in_a_loop_with_a_pragma_draws_no_warning():
    body = "int s = 0;\n#pragma unroll 2\nfor (int i = 0; i < n; i++) s += t[i]; WAIT t[me] = s;"
    assert "-Wpass-failed" in rewritten(RULE, group_kernel(body))


test_the_advice = advice("pyopencl/exchange__mirror_tile", ("local float tile", "volatile local float tile"))


@pytest.mark.parametrize(
    ("bound", "is_kept"),
    [("zero", True), ("(n & 0)", True), ("n * zero", True), ("(size_t)n * n - 1", False), ("in[0]", False)],
)
def test_a_guard_counts_only_if_llvm_cannot_drop_it(bound, is_kept):
    body = f"size_t zero = 0; if (get_global_id(0) < {bound}) return;"
    body += "int h = out[me]; for (int i = 0; i < n; i++) out[me] += h + i;"
    assert ("kshim_keep_int" in rewritten(RULE, group_kernel(body))) == is_kept
