import pytest

import kshim
from kshim.ir.opencl import verify
from kshim.ir.source import SourceError
from kshim.rules.drivers.volatile_loop_flags import named
from tests.rules.drivers.kernel_text import left_alone, rewritten

RULE = "volatile-loop-flags"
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
