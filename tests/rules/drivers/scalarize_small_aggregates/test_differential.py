import pytest

from tests.rules.drivers.kernel_text import (
    WORK_ITEMS,
    build,
    has_opaque_pointers,
    rewritten,
    run_llvm,
    run_opencl,
)
from tools.aggregate_programs import INPUT, OPENCL_TYPES, OUTPUT, llvm_module, opencl_kernel

np = pytest.importorskip("numpy")

RULE = "scalarize-small-aggregates"
DATA = np.random.default_rng(0).integers(0, 256, (WORK_ITEMS, INPUT), np.uint8)


@pytest.mark.host("llvmlite")
@pytest.mark.parametrize("typed", [True, False], ids=["typed", "opaque"])
def test_random_modules_lose_their_allocas_and_keep_their_results(typed):
    if not typed and not has_opaque_pointers():
        pytest.skip("this LLVM has no opaque pointers")
    for seed in range(50):
        before = llvm_module(seed, typed)
        after = rewritten(RULE, before, "llvm")
        assert "alloca" not in after.partition("define void @f")[2], seed
        want = run_llvm(before, DATA, 9, OUTPUT)
        assert want.any()
        assert np.array_equal(run_llvm(after, DATA, 9, OUTPUT), want), seed


@pytest.mark.host("pyopencl")
def test_random_kernels_keep_their_results():
    seeds = range(30)
    before = OPENCL_TYPES + "".join(map(opencl_kernel, seeds))
    after = rewritten(RULE, before)
    assert after.rpartition("#line 1\n")[2].count("\n") == before.count("\n")
    assert all("kshim_x_" in kernel for kernel in after.split("kernel void")[1:])
    programs = build(before), build(after)
    for seed in seeds:
        empty = np.zeros((WORK_ITEMS, OUTPUT), np.uint8)
        want, got = (run_opencl(program, f"k{seed}", DATA, empty, np.uint32(9)) for program in programs)
        assert want.any()
        assert np.array_equal(got, want), seed
