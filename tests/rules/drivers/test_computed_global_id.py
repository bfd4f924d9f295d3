import pytest

from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import (
    build,
    checked_run,
    group_kernel,
    queue,
)
from tests.rules.drivers.pocl import (
    all_rules,
    check_near_miss,
    check_trigger,
)

RULE = "computed-global-id"


@pytest.mark.parametrize(
    ("body", "part"),
    [
        ("if (n) WAIT out[get_global_id(0)] = 1;", "out[kshim_global_id(0)]"),
        ("if (!n) return; WAIT out[0] = alone(1);", "v + kshim_global_id(0)"),
    ],
)
def test_a_trigger_is_edited_and_keeps_its_lines(body, part):
    check_trigger(RULE, body, part)


@pytest.mark.parametrize("body", ["WAIT out[get_global_id(0)] = 1;", "if (n) out[get_global_id(0)] = 1;"])
def test_a_near_miss_is_untouched(body):
    check_near_miss(RULE, body)


@pytest.mark.host("pyopencl")
def test_a_computed_global_id_counts_the_offset():
    import numpy as np
    import pyopencl.array as cla

    out = cla.zeros(queue(), 24, np.int32)
    with all_rules():
        program = build(group_kernel("if (n) WAIT out[get_global_id(0)] = 1 + get_global_id(1);"))
    program.k(queue(), (16,), (8,), out.data, out.data, np.int32(1), global_offset=(5,))
    assert out.get().tolist() == [0] * 5 + [1] * 16 + [0] * 3


@pytest.mark.host("pyopencl")
@right.script
def test_ids_of_every_dimension_before_a_barrier_that_may_be_skipped():
    top = """int higher(void) { return get_global_id(1) + get_global_id(2); }"""
    body = """out[me] = get_global_id(0) + higher(); if (n) WAIT"""
    return checked_run(body, lambda me: me, top)


test_the_advice = advice(
    "pyopencl/first_item_id__spare_group",
    ("= get_global_id(0)", "= get_global_offset(0) + get_group_id(0) * get_local_size(0) + get_local_id(0)"),
)


def test_a_macro_that_names_itself_is_written_out():
    top = "#define get_global_id(d) ((int)get_global_id(d))"
    check_trigger(RULE, "if (n) { WAIT out[get_global_id(0)] = 1; }", "kshim_global_id kshim_nothing", top)
