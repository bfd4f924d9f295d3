import random

import pytest

from kshim.rules.drivers.split_vec3_math.builtins import ARITY
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import (
    WORK_ITEMS,
    build,
    check_golden,
    golden_files,
    rewritten,
    run_opencl,
)

np = pytest.importorskip("numpy")

RULE = "split-vec3-math"


@pytest.mark.parametrize("path", golden_files(RULE))
def test_golden(path):
    check_golden(RULE, path)


COUNT = 40


def expression(rng, depth):
    """Each argument is brought into (0.5, 1.5], where every one of the builtins is smooth enough."""
    if depth == 0:
        return rng.choice(["x", "x.zxy", "(count++, x)"][: 2 + rng.first])
    name = rng.choice(list(ARITY))
    arguments = []
    for _ in range(ARITY[name]):
        arguments.append(f"0.5f + 1 / (1 + fabs({expression(rng, depth - 1)}))")
        rng.first = False
    return (
        f"{name}({', '.join(arguments)})" if rng.random() < 0.7 else f"CALL({name}, ({', '.join(arguments)}))"
    )


@pytest.mark.host("pyopencl")
def test_random_expressions_keep_their_values_and_their_side_effects():
    rng, lines = random.Random(0), []
    for at in range(COUNT):
        rng.first = True
        lines.append(f"vstore3({expression(rng, rng.randint(1, 2))}, {at}, out);")
    before = "\n".join(
        [
            "#define CALL(f, arguments) f arguments",
            "kernel void k(global const float *in, global float *out) {",
            "int count = 0; float3 x = vload3(get_global_id(0), in);",
            f"out += get_global_id(0) * {3 * COUNT + 2};",
            *lines,
            f"out[{3 * COUNT}] = count; out[{3 * COUNT + 1}] = __LINE__; }}",
        ]
    )
    after = rewritten(RULE, before)
    assert "(float3)(native_" in after
    data = np.random.default_rng(0).uniform(0.1, 3, (WORK_ITEMS, 3)).astype(np.float32)
    out = np.zeros((WORK_ITEMS, 3 * COUNT + 2), np.float32)
    want, got = (run_opencl(build(text), "k", data, out) for text in (before, after))
    assert want[0, -2] == before.count("count++") > 0
    assert np.array_equal(got[:, -2:], want[:, -2:])
    np.testing.assert_allclose(got, want, rtol=2e-3, atol=2e-3)


test_the_advice = advice(
    "pyopencl/vec3_math__reported_calls",
    ("half_exp10(x)", "(float3)(half_exp10(x.x), half_exp10(x.y), half_exp10(x.z))"),
)
