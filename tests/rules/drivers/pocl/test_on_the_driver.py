"""Rewritten kernels give the right results on this machine's PoCL, with the rules that its gate chooses."""

from pathlib import Path

import pytest

import kshim
from kshim.core.stack import Stack
from kshim.hooks import pipeline
from tests.rules.drivers.kernel_text import build, context, queue, run_opencl
from tests.rules.drivers.pocl.kernels import RULES, kernel

np = pytest.importorskip("numpy")
ME = np.arange(8, dtype=np.int32)
ON_ALL = {*RULES[:4], "separate-huge-angles"}


@pytest.mark.parametrize(
    ("version", "device", "rules"),
    [
        ("3.1", "cpu", ON_ALL | {"close-barrier-loops"}),
        ("6.0", "cpu", ON_ALL | {"close-barrier-loops"}),
        ("7.1", "cpu", ON_ALL | {"computed-global-id", "keep-loaded-values"}),
        ("8.0", "cpu", ON_ALL | {"keep-loaded-values"}),
        ("7.1", "gpu", set()),
    ],
)
def test_the_gates(version, device, rules):
    stack = Stack("pyopencl", {"pocl": version}, {"platform": "Portable Computing Language", "type": device})
    assert {decision.rule for decision in pipeline.due(stack)} == rules


@pytest.fixture
def pocl():
    if context().devices[0].platform.name != "Portable Computing Language":
        pytest.skip("the device is not PoCL's")
    with kshim.configured(enable=",".join(RULES), strict=True):
        yield


@pytest.mark.host("pyopencl")
@pytest.mark.parametrize(
    ("body", "want"),
    [
        pytest.param(
            """for (int j = 0; j <= me % 3; j++) {
                int own[2] = {me, 10};
                if (j == 0) { t[me] = me; WAIT }
                int later[2] = {1, 1};
                later[j & 1] = t[7 - me];
                out[me] += own[in[me] & 1] + later[0] + later[1];
            }""",
            (ME % 3 + 1) * (np.where(ME & 1, 10, ME) + 8 - ME),
            id="variables of inner blocks outlive a moved barrier",
        ),
        pytest.param(
            """event_t copied = async_work_group_copy(t, in, 8, 0); wait_group_events(1, &copied);
            if (me & 1) { if (me >= n) return; out[me] = 100; }
            WAIT out[me] += t[7 - me];""",
            100 * (ME & 1) + 7 - ME,
            id="a copy by the whole group",
        ),
        pytest.param(
            "for (int i = 0; i < 3; i++) { WAIT if (i == 2 && me < 5) return; out[me]++; }",
            2 + (ME >= 5),
            id="a return that some do take",
        ),
        pytest.param(
            """local float3 v[8]; v[me] = (float3)(-0.0f, as_float(0x7fc00001 + me), me); WAIT
            float3 held = v[7 - me]; WAIT v[me] = held; WAIT
            out[me] = as_int(v[me].y) - 0x7fc00001 + (as_int(v[me].x) != INT_MIN);""",
            7 - ME,
            id="a kept value has the same bits",
        ),
    ],
)
def test_results(pocl, body, want):
    got = run_opencl(build(kernel(body)), "k", ME, np.zeros_like(ME), np.int32(8))
    assert got.tolist() == want.tolist()


@pytest.mark.host("pyopencl")
def test_a_computed_global_id_counts_the_offset(pocl):
    import pyopencl.array as cla

    out = cla.zeros(queue(), 24, np.int32)
    program = build(kernel("if (n) WAIT out[get_global_id(0)] = 1 + get_global_id(1);"))
    program.k(queue(), (16,), (8,), out.data, out.data, np.int32(1), global_offset=(5,))
    assert out.get().tolist() == [0] * 5 + [1] * 16 + [0] * 3


@pytest.mark.host("pyopencl")
def test_only_tiny_lanes_beside_a_huge_one_change(pocl):
    source = """kernel void k(global float4 *x, global float8 *out) {
        float4 cosine, sine = sincos(x[get_global_id(0)], &cosine);
        out[get_global_id(0)] = (float8)(sine, cosine);
    }"""
    x = np.array([[3e-6, -2e-7, 5e7, 0.5], [3e-6, 1, 100, 0.5]], np.float32)
    got = run_opencl(build(source), "k", x, np.zeros((2, 8), np.float32))
    with kshim.configured(disable="separate-huge-angles"):
        plain = run_opencl(build(source), "k", x, np.zeros((2, 8), np.float32))
    assert np.allclose(got, np.hstack([np.sin(x), np.cos(x)]), rtol=1e-6, atol=0)
    assert (got[1] == plain[1]).all() and (got[0, 2:4] == plain[0, 2:4]).all()


@pytest.mark.host("pyopencl")
@pytest.mark.parametrize(("first", "count"), [(10000, 8), (50646, 1), (50811, 1)])
def test_generated_kernels_agree_with_oclgrind(pocl, python, first, count):
    from benchmarks.workgroup_sweep import OCLGRIND

    if not Path(OCLGRIND).exists():
        pytest.skip("needs oclgrind")
    done = python(["-m", "benchmarks.workgroup_sweep", "--first", first, "--count", count])
    assert done.returncode == 0 and "seed" not in done.stdout, done.stdout + done.stderr


@pytest.mark.host("pyopencl")
def test_a_helper_whose_barrier_is_switched_off_does_not_stop_a_cure(pocl):
    helper = "int twice(int v, int waits) { if (waits) WAIT return 2 * v; }"
    body = """for (int j = 0; j <= me % 3; j++) {
        if (j == 0) { t[me] = me; WAIT }
        out[me] += twice(t[7 - me], 0);
    }"""
    got = run_opencl(build(kernel(body, helper)), "k", ME, np.zeros_like(ME), np.int32(8))
    assert got.tolist() == ((ME % 3 + 1) * 2 * (7 - ME)).tolist()
