import shutil
import subprocess
import warnings
from dataclasses import replace

import pytest

import kshim
from kshim import KshimWarning
from kshim.ir.opencl import verify
from kshim.ir.source import SourceError
from kshim.rules.drivers.volatile_loop_flags import named
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import check_golden, checked_run, golden_files, left_alone, rewritten
from tools.flag_kernels import LENGTH, answers, generate

RULE = "volatile-loop-flags"


@pytest.mark.parametrize("path", golden_files(RULE))
def test_golden(path):
    check_golden(RULE, path)


LOOP = "for (int i = 0; i < n; ++i) if (a[i]) seen = 1; if (seen) a[0] = 0;"


def kernel(body, top=""):
    return f"{top}\nkernel void k(global int *a, int n) {{ {body} }}\n"


@pytest.mark.parametrize(
    ("top", "before", "after"),
    [
        *(
            ("", f"{of} seen = 0;", f"volatile {of} seen = 0;")
            for of in ("char", "ulong", "size_t", "private int")
        ),
        ("", "int seen = 0, b[2] = {1, 2};", "volatile int seen = 0; int b[2] = {1, 2};"),
        ("", "int *p, seen = min(0, 1);", "int *p; volatile int seen = min(0, 1);"),
        ("", "int x /* é, */, seen = 0;", "int x /* é, */; volatile int seen = 0;"),
        ("", "enum { A, B } x, seen = A;", "volatile enum { A, B } x, seen = A;"),
        ("#define T(of) of", "T(int) seen = 0;", "T(volatile int) seen = 0;"),
        ("#define AS_IS(code) code", "AS_IS(int seen = 0;)", "AS_IS(volatile int seen = 0;)"),
        ("#define NEW(of, name) of name = 0", "NEW(int, seen);", "NEW(volatile int, seen);"),
        ("#define NAME seen", "int NAME = 0;", "volatile int NAME = 0;"),
        ("#define NAME seen", "int x, NAME = 0;", "volatile int x, NAME = 0;"),
    ],
)
def test_declarations(top, before, after):
    assert rewritten(RULE, kernel(f"{before} {LOOP}", top)) == kernel(f"{after} {LOOP}", top)


@pytest.mark.parametrize(
    "body",
    [
        "int seen = 0; while (!seen) seen = a[n++] == 3;",
        "int seen = 0; for (;;) { if (a[n++]) seen = 1; if (seen) break; }",
        "int seen = 0; do { switch (a[n]) { case 1: seen = 1; } } while (n--); a[0] = select(1, 2, seen);",
        "int seen = 0; while (n--) a[n] && (seen = 1); while (seen) a[seen--] = 0;",
        "int seen = 0; while (n--) { if (seen) a[n] = 0; for (int i = 0; i < n; ++i) if (a[i]) seen++; }",
        "int seen = 0; while (n--) if (a[n]) seen = 1; if (n) seen = 0; if (seen) a[0] = 0;",
        "int seen = 0; while (n--) if (a[n]) seen = 1; act(a, seen);",
    ],
)
def test_other_ways_to_set_and_test(body):
    top = "void act(global int *a, int when) { if (when) a[0] = 0; }"
    assert rewritten(RULE, kernel(body, top)) == kernel(f"volatile {body}", top)


def test_a_counter_that_steps_under_a_condition_stays_plain():
    text = kernel("int k = 0; int seen = 0; while (!seen && k < n) { if (a[k]) seen = 1; else ++k; }")
    assert rewritten(RULE, text) == text.replace("int seen", "volatile int seen")


def test_a_flag_that_is_overwritten_before_its_test_is_none():
    text = kernel("int seen = 0; while (n--) if (a[n]) seen = 1; seen = a[0]; if (seen) a[0] = 0;")
    assert rewritten(RULE, text) == text


@pytest.mark.parametrize("options", [["-DSEARCH"], ["-D", "SEARCH=1"], ["-cl-mad-enable", "-DSEARCH"]])
def test_definitions_decide_what_is_compiled(options):
    text = kernel(f"\nint seen = 0;\n#ifdef SEARCH\n{LOOP}\n#endif\n")
    assert rewritten(RULE, text) == text
    assert rewritten(RULE, text, options=options) == text.replace("int seen", "volatile int seen")


@pytest.mark.parametrize("guard", ["#pragma once\n{}", "#ifndef SEARCH_H\n#define SEARCH_H\n{}\n#endif"])
def test_a_header_with_a_flag_is_written_in_and_lines_keep_their_numbers(tmp_path, guard):
    (tmp_path / "types.h").write_text("typedef int flag;")
    helper = f'#include "types.h"\nvoid search(global int *a, int n) {{ flag seen = 0; {LOOP} }}'
    (tmp_path / "search.h").write_text(guard.format(helper))
    text = kernel(
        "search(a, n);\nchar line[__LINE__ == 5 ? 1 : -1];",
        '#include "search.h" // one\n#include <search.h>\n',
    )
    result = rewritten(RULE, text, options=["-I", str(tmp_path)])
    assert result.count("volatile flag seen") == 1
    verify(result)


def test_crlf_and_a_byte_order_mark_stay():
    text = "\ufeff" + kernel(f"\nint seen = 0;\n{LOOP}").replace("\n", "\r\n")
    assert rewritten(RULE, text) == text.replace("int seen", "volatile int seen")


@pytest.mark.parametrize(
    ("top", "body", "reason"),
    [
        ("", f"int seen = 0; frexp(1.0f, &seen); {LOOP}", "'seen' on line 2 is left: on line 2 its address"),
        (
            "#define GIVE_UP return",
            "int seen = 0; while (n--) { if (a[n] < 0) GIVE_UP; if (a[n]) seen = 1; } if (seen) a[0] = 0;",
            "a macro spells a jump",
        ),
    ],
)
def test_what_cannot_be_cured_is_reported(top, body, reason):
    assert reason in left_alone(RULE, kernel(body, top))


def test_a_jump_in_a_macro_is_rerouted_only_if_the_macro_is_used_once():
    top = "#define CHECK(x) \\\n if (x < 0) return;"
    body = "int seen = 0; while (n--) { CHECK(a[n]) if (a[n]) seen = 1; } if (seen) a[0] = 0;"
    assert "if (x < 0) do { kshim_returns = 1; goto" in rewritten(RULE, kernel(body, top))
    assert "is used again" in left_alone(RULE, kernel(f"CHECK(n) {body}", top))


def test_a_syntax_error_names_its_line():
    with pytest.raises(SourceError, match="line 3: expected expression"):
        rewritten(RULE, kernel(f"int seen = 0; {LOOP}\n a[0] = ;"))


TWO_KERNELS = """float half_of(float x) { float sum = x / 2; return sum; }
kernel void first(global float *a) { float sum = 1; a[0] = sum + half_of(a[1]); }
kernel void second(global float *a) { float sum = 2; a[0] = sum; }
"""


@pytest.mark.parametrize(
    ("setting", "lines"),
    [("sum@first", [0, 1]), (" sum @ sec* , ", [2]), ("sum", [0, 1, 2]), ("sum@third", []), ("other", [])],
)
def test_variables_named_in_the_environment(monkeypatch, setting, lines):
    monkeypatch.setenv("KSHIM_VOLATILE", setting)
    result = rewritten(RULE, TWO_KERNELS).splitlines()
    assert [at for at, line in enumerate(result) if "volatile float sum" in line] == lines


def test_variables_named_from_python(monkeypatch):
    monkeypatch.setattr(named, "_from_python", {})
    named.mark_volatile("sum", kernel="second")
    assert rewritten(RULE, TWO_KERNELS) == TWO_KERNELS.replace("float sum = 2", "volatile float sum = 2")
    with pytest.raises(kshim.KshimError, match="'a b' is not the name of a variable"):
        named.mark_volatile("a b")


@pytest.mark.parametrize(
    ("setting", "reason"),
    [("smu@first", "first has no such private scalar"), ("first:sum", "variable@kernel")],
)
def test_a_name_that_misses_is_reported(monkeypatch, setting, reason):
    monkeypatch.setenv("KSHIM_VOLATILE", setting)
    assert reason in left_alone(RULE, TWO_KERNELS)


CARRIED = """define i32 @f(i32* %a, i32 %n) {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x = load i32, i32* %a
  %match = icmp eq i32 %x, %i
  %bit = zext i1 %match to i32
  %new = {update}
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %test = icmp ne i32 %new, 0
  %result = select i1 %test, i32 5, i32 7
  ret i32 %result
}}
"""


@pytest.mark.host("llvmlite")
@pytest.mark.parametrize(
    ("update", "is_flag"),
    [
        ("select i1 %match, i32 1, i32 %old", True),
        ("or i32 %old, %bit", True),
        ("add i32 %old, %x", False),
        ("or i32 %old, %x", False),
    ],
)
def test_a_value_that_the_loop_carries(update, is_flag):
    text = CARRIED.format(update=update)
    result = rewritten(RULE, text, "llvm")
    assert "load volatile i32" in result if is_flag else result == text


@pytest.mark.host("llvmlite")
def test_an_alloca_named_in_the_environment(monkeypatch):
    text = "define void @k() {\n  %sum = alloca float\n  store float 0.0, float* %sum\n  ret void\n}\n"
    monkeypatch.setenv("KSHIM_VOLATILE", "sum@k")
    assert rewritten(RULE, text, "llvm") == text.replace("store", "store volatile")


KERNELS = [generate(seed) for seed in range(150)]


@pytest.mark.skipif(not shutil.which("cc"), reason="the reference needs a C compiler")
def test_random_kernels_match_and_keep_their_meaning():
    after = [replace(kernel, source=rewritten(RULE, kernel.source)) for kernel in KERNELS]
    assert all("volatile" in kernel.source for kernel in after)
    assert answers(after) == answers(KERNELS)


@pytest.mark.skipif(not shutil.which("cc"), reason="the reference needs a C compiler")
@pytest.mark.host("clspv")
def test_random_kernels_are_right_through_clspv():
    from benchmarks.flag_sweep import sweep

    with warnings.catch_warnings():
        warnings.simplefilter("error", KshimWarning)
        outcomes = list(sweep([kernel.seed for kernel in KERNELS[:40]]))
    assert any(one.unpatched != "right" for one in outcomes)
    assert [one.kernel.seed for one in outcomes if one.patched != "right"] == []


CLANG = next(filter(shutil.which, ["clang-15", "clang-14", "clang"]), None)


@pytest.mark.skipif(not shutil.which("cc"), reason="the reference needs a C compiler")
@pytest.mark.host("llvmlite")
@pytest.mark.skipif(not CLANG, reason="needs clang")
@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_random_kernels_as_llvm_ir_keep_their_results(level):
    import numpy as np

    from tests.rules.drivers.kernel_text import has_opaque_pointers, run_llvm

    # A counter that is tested after its loop counts as a flag only in OpenCL C.
    kernels = [kernel for kernel in KERNELS if "counter" not in kernel.traits][:30]
    header = "#include <stdbool.h>\n#define kernel\n#define global\n"
    header += "typedef unsigned uint; typedef unsigned char uchar; typedef unsigned short ushort;\n"
    entry = "void f(uint *in, uint *out, uint n) { k(&n, in, out); }"
    matched = 0
    for kernel, want in zip(kernels, answers(kernels), strict=True):
        command = [CLANG, level, "-xc", "-S", "-emit-llvm", "-w", "-o", "-", "-"]
        command += ["-Xclang", "-no-opaque-pointers"] * (CLANG == "clang-15" and not has_opaque_pointers())
        text = subprocess.run(
            command, input=header + kernel.source + entry, capture_output=True, text=True
        ).stdout
        if "nocallback" in text and not has_opaque_pointers():
            pytest.skip("this clang is newer than llvmlite's LLVM")
        result = rewritten(RULE, text, "llvm")
        matched += "volatile" in result
        got = run_llvm(result, np.array([kernel.values], np.uint32), LENGTH, 4 * LENGTH)
        assert got.view(np.uint32)[0].tolist() == want, kernel.seed
    # The optimiser turns some flags into pure control flow.
    assert matched == len(kernels) if level == "-O0" else matched > 0


def test_a_flag_that_a_helper_sets_through_an_array_parameter():
    top = "void look(global int a[], int n, int hit[1]) { while (n--) if (a[n]) hit[0] = 1; }"
    text = kernel("int seen = 0; look(a, n, &seen); if (seen) a[0] = 0;", top)
    assert rewritten(RULE, text) == text.replace("int hit", "volatile int hit").replace(
        "int seen", "volatile int seen"
    )


@pytest.mark.host("pyopencl")
@right.script
def test_searches_in_a_kernel_and_in_its_helper():
    helper = """int place(global int in[], int v) {
        for (int i = 0; i < 8; i++) if (in[i] == v) return i;
        return -1;
    }"""
    body = """int i, seen = 0;
        for (i = 0; i < n; i++) { if (in[i] < 0) return; if (in[i] == 2 * me) { seen = 1; break; } }
        if (seen) out[me] = i;
        if (place(in, 3 * me) < 0) out[me] += 100;"""
    return checked_run(body, lambda me: 2 * me * (me < 4) + 100 * (me > 2), helper)


test_the_advice = advice("clspv/flag__largest_unseen", ("bool hit", "volatile int hit"))
