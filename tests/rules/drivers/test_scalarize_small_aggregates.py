import shutil

import pytest

import kshim
from kshim.core import journal
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import (
    WORK_ITEMS,
    build,
    check_golden,
    checked_run,
    golden_files,
    has_opaque_pointers,
    left_alone,
    rewritten,
    run_llvm,
    run_opencl,
)
from tools.aggregate_programs import INPUT, OPENCL_TYPES, OUTPUT, llvm_module, opencl_kernel

RULE = "scalarize-small-aggregates"

np = pytest.importorskip("numpy")


@pytest.mark.parametrize("path", golden_files(RULE))
def test_golden(path):
    check_golden(RULE, path)


MODULE = """@kept = global i8* null
declare void @outside(i8*)
define void @f(i32 %n, i8* %other, i1 %which) {{
entry:
  %acc = alloca i16
  %p = bitcast i16* %acc to i8*
  br label %loop
loop:
  %old = load i8, i8* %p
  %new = add i8 %old, 1
  store i8 %new, i8* %p
  {line}
  %more = icmp ult i8 %new, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}}
"""


@pytest.mark.host("llvmlite")
@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("call void @outside(i8* %p)", "its address escapes to @outside"),
        ("store i8* %p, i8** @kept", "its address escapes to a 'store' instruction"),
        ("%x = ptrtoint i8* %p to i64", "its address escapes to a 'ptrtoint' instruction"),
        ("%x = select i1 %which, i8* %p, i8* %other", "its address escapes to a 'select' instruction"),
        ("store volatile i8 0, i8* %p", "it has volatile accesses"),
        ("store atomic i8 0, i8* %p seq_cst, align 1", "it has atomic accesses"),
    ],
)
def test_an_alloca_that_must_stay_is_reported(line, reason):
    assert left_alone(RULE, MODULE.format(line=line), "llvm") == f"%acc in @f is left in its alloca: {reason}"


@pytest.mark.host("llvmlite")
@pytest.mark.parametrize(
    "line",
    [
        "%g = addrspacecast i8* %p to i8 addrspace(4)*\n store i8 1, i8 addrspace(4)* %g",
        "%b = bitcast i8* %p to i1*\n %t = load i1, i1* %b\n store i1 %t, i1* %b",
        "%h = alloca i8*\n store i8* %p, i8** %h\n %q = load i8*, i8** %h\n store i8 2, i8* %q",
        "switch i8 %new, label %on [ i8 1, label %loop\n i8 2, label %loop ]\n"
        "dead:\n store i8 3, i8* %p\n br label %on\non:",
    ],
)
def test_an_address_that_stays_in_sight_does_not_escape(line):
    assert "alloca" not in rewritten(RULE, MODULE.format(line=line), "llvm")


@pytest.mark.parametrize(
    ("top", "declaration", "update", "reason"),
    [
        ("void f(short *p);", "short v[2];", "f(v)", "its address is taken on line 2"),
        ("", "struct { short a, b; } v;", "v.a += *&v.b", "its address is taken"),
        ("", "union { short a; char b[2]; } v;", "v.a++", "union"),
        ("", "volatile short v[2];", "v[0]++", "volatile"),
        ("#define FIRST v[0]", "short v[2];", "FIRST++", "a macro's body spells one of its uses"),
    ],
)
def test_a_variable_that_must_stay_is_reported(top, declaration, update, reason):
    text = f"{top}\nkernel void k(int n) {{ {declaration} while (n--) {update}; }}"
    assert reason in left_alone(RULE, text)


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


@pytest.mark.host("numba-dpex")
def test_the_translator_gets_no_small_alloca_from_numba_dpex(monkeypatch):
    from kshim.ir.llvm import memory, read
    from tests.rules.drivers.scalarize_small_aggregates import dpex_kernel

    def small(text):
        sizes = [memory.size_of(one, f.layout) for f in read(text).functions for one in memory.allocas(f)]
        return sum(size in (2, 4) for size in sizes)

    counts = []
    monkeypatch.setattr(
        journal, "fired", lambda *_, before="", after="", **__: counts.append((small(before), small(after)))
    )
    with kshim.configured(only=RULE, strict=True):
        assert (dpex_kernel.compiled() == dpex_kernel.reference()).all()
    assert counts == [(1, 0)]


@pytest.mark.host("llvmlite")
@pytest.mark.skipif(
    not all(map(shutil.which, ["llvm-spirv-15", "llvm-as-15", "ocloc"])), reason="needs ocloc"
)
@pytest.mark.parametrize("number", [0, 5])
def test_the_trigger_is_gone_from_the_spirv_and_from_what_igc_reads(number):
    from tools import igc_trigger

    text = igc_trigger.module(igc_trigger.SHAPES[number])
    before, after = (igc_trigger.translated(one, "-15") for one in (text, rewritten(RULE, text, "llvm")))
    assert (igc_trigger.private_variables(before), igc_trigger.private_variables(after)) == (1, 0)
    assert igc_trigger.dumped_allocas(before)[0] == 1
    assert igc_trigger.dumped_allocas(after) == (0, 0)


@pytest.mark.host("pyopencl")
@right.script
def test_small_aggregates_in_a_kernel_and_in_its_helper():
    helper = """int mixed(int n, uchar first[]) {
        struct { char a, b; } s = {first[0], 100};
        for (int i = 0; i < n; i++) s.b += s.a;
        return s.b + sizeof s;
    }"""
    body = """uchar bins[2] = {me, 250}; uchar own[2] = {me, 0};
        for (int i = 0; i < n; i++) bins[i & 1] += 3;
        out[me] = bins[0] + 1000 * bins[1] + mixed(n, own);"""
    return checked_run(body, lambda me: me + 12 + 6000 + (100 + 8 * me).astype("i1") + 2, helper)


test_the_advice = advice(
    "pyopencl/small_aggregate__accumulate",
    ("bins b = start[i];", "short first = start[i].h[0], second = start[i].h[1];"),
    ("b.h[v[i + j] & 1] += 1;", "if (v[i + j] & 1) second += 1; else first += 1;"),
    ("b.h[0] *=", "first *="),
    ("b.h[1] +=", "second +="),
    ("out[i] = b;", "volatile global short *to = out[i].h; to[0] = first; to[1] = second;"),
)
