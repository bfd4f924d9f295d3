import pytest

from kshim.core.documents import COMPAT
from kshim.matrix import ocloc
from tests.harm import right
from tests.rules.advice import advice
from tests.rules.drivers.kernel_text import build, checked_run, left_alone, rewritten, run_opencl
from tools import narrow_kernels

RULE = "volatile-narrow-stores"

BY_FIELDS = "out[i].re = n; out[i].im = n * i;"

READ_BACK = "out[i + 32] = out[i];"

IR = (COMPAT / "cases/llvmlite/narrow_store__read_back_whole.ll").read_text()


def kernel(body, field="short"):
    return f"""typedef struct {{ {field} re, im; }} pair;
#define SET(place, value) place = value
kernel void k(global const pair *restrict in, global pair *restrict out, int n) {{
  size_t i = get_global_id(0); {body}
}}"""


@pytest.mark.parametrize(
    ("body", "part"),
    [
        (f"if (n) {{ {BY_FIELDS} }} {READ_BACK}", "*(volatile __global kshim_word4_2 *)"),
        (f"if (n) out[i] = (pair){{n, i}}; {READ_BACK}", "((volatile __global kshim_word4_2 *)kshim_to"),
        (f"if (n) {{ SET(out[i].re, n); SET(out[i].im, i); }} {READ_BACK}", "kshim_joined"),
        (f"if (n) {{ out[i].re += n; out[i].im ^= i; }} {READ_BACK}", "kshim_volatile((out[i].re)) += n;"),
        (f"vstore2((short2)(n, i), i, (global short *)out); {READ_BACK}", "kshim_vstore2_short2_global("),
        ("global char2 *v = (global char2 *)out; if (n) { v->x = n; v[1].y = i; } v[2] = *v;", "(*(v))"),
        (
            "local pair t[32]; if (n) { t[i].re = n; t[i].im = i; } out[i] = t[i];",
            "(volatile __local kshim_word4_2 *)",
        ),
        (
            "pair own[2] = {in[i], in[0]}; own[n].re = i; own[n].im = 1; out[i] = own[n];",
            "(volatile __private kshim_word4_2 *)",
        ),
    ],
)
def test_stores_that_may_be_merged_and_copied_become_volatile(body, part):
    assert part in rewritten(RULE, kernel(body))


@pytest.mark.parametrize(
    "text",
    [
        kernel(BY_FIELDS),
        kernel(f"if (n) {{ {BY_FIELDS} }} {READ_BACK}", field="int"),
        kernel("if (n) out[i].re = n; out[i].re += 1;"),
        kernel("pair own; own.re = n; if (n) own.im = i; ((global int *)out)[i] = own.re + own.im;"),
        kernel("for (; i < n; i += get_global_size(0)) ((global uchar *)out)[i] = 1;"),
        kernel(f"{BY_FIELDS} out[i] = in[i]; {READ_BACK}"),
    ],
    ids=["the last to touch their memory", "wide", "one place", "in registers", "a stride apart", "replaced"],
)
def test_near_misses_are_untouched(text):
    assert rewritten(RULE, text) is text


def test_what_cannot_be_protected_is_reported_with_its_line():
    text = kernel("const short own[2] = {n, i}; ((global int *)out)[i] = own[n];")
    assert "the store on line 4 is left" in left_alone(RULE, text)


def test_scalarizing_protects_the_narrow_stores_that_it_makes():
    body = """short bins[2] = {0, 0}; for (int j = 0; j < n; j++) bins[in[j].re & 1]++;
        if (n) out[i] = (pair){bins[0], bins[1]};"""
    assert "kshim_word4" in rewritten("scalarize-small-aggregates", kernel(body + READ_BACK))


@pytest.mark.host("llvmlite")
def test_in_llvm_ir_only_the_narrow_stores_change():
    assert rewritten(RULE, IR, "llvm") == IR.replace("store i16", "store volatile i16")
    lone = "\n".join(line for line in IR.split("\n") if "%whole" not in line and "store i32" not in line)
    assert rewritten(RULE, lone, "llvm") is lone


@pytest.mark.host("pyopencl")
def test_each_side_of_a_rewritten_assignment_is_evaluated_once():
    import numpy as np

    text = kernel("size_t j = i; pair p = out[j++] = (pair){n++, in[i].im}; out[j + 31] = (pair){p.re, n};")
    result, data = rewritten(RULE, text), np.arange(64, dtype=np.int16).reshape(32, 2)
    got = run_opencl(build(result), "k", data, np.zeros((64, 2), np.int16), np.int32(5))
    assert result != text and got.tolist() == [[5, im] for im in data[:, 1]] + [[5, 6]] * 32


@pytest.mark.host("pyopencl")
def test_a_struct_is_stored_in_words():
    import numpy as np

    text = kernel("if (n) out[i] = (pair){n, i, 2, 3, 4, 5, in[i].re}; out[i + 32] = out[i];", field="uchar")
    result = rewritten(RULE, text.replace("re, im;", "re, im, c, d, e, f, g;"))
    assert all(f"volatile __global kshim_word{width}" in result for width in (4, 2, 1))
    got = run_opencl(
        build(result), "k", np.full((32, 7), 9, np.uint8), np.zeros((64, 7), np.uint8), np.int32(1)
    )
    assert got.tolist() == [[1, i, 2, 3, 4, 5, 9] for i in range(32)] * 2


@pytest.mark.parametrize(
    "body",
    [
        "out[i].re = n; out[i].im = out[n].re;",
        "out[i].re = n; barrier(CLK_GLOBAL_MEM_FENCE); out[i].im = n;",
        "out[i].re = n; if (n) out[i].im = n;",
        "out[i].im = n; out[i + 1].im = n;",
        "pair own; short *p = (short *)&own + n; p[0] = n; out[i] = own; p[1] = n; out[n].re = *p;",
        "out[i].re = n; out[i].im = out[n].re; out[i] = out[n];",
    ],
)
def test_a_store_that_something_may_see_is_neither_put_off_nor_taken_for_dead(body):
    result = rewritten(RULE, kernel(f"{body} {READ_BACK}"))
    assert "kshim_joined" not in result and "kshim_volatile((" in result


@pytest.mark.parametrize(
    "body",
    [
        "b[n * sizeof(int)] = n; b[n * sizeof(long) + 1] = i;",
        "b[(int)(n * 4.0f)] = n; b[(int)(n * 8.0f) + 1] = i;",
        "((global short *)b + n)[0] = n; ((global char *)b + n)[2] = i; ((global char *)b + n)[3] = i;",
        "global struct { char a, b; struct { char c, d; }; } *p = (global void *)b; p->a = n; p->d = i;",
    ],
)
def test_places_that_only_look_like_neighbours_are_not_joined(body):
    result = rewritten(RULE, kernel(f"global char *b = (global char *)out; {body} {READ_BACK}"))
    assert "kshim_volatile((" in result and "kshim_word4" not in result


def test_nor_is_a_store_with_a_directive_in_it():
    body = f"out[i].re\n#if 1\n= n;\n#else\n= 0;\n#endif\nout[i].im = i; {READ_BACK}"
    assert "kshim_joined" not in rewritten(RULE, kernel(body))


@pytest.mark.host("pyopencl")
def test_joined_stores_convert_their_values_as_before():
    import numpy as np

    body = "out[i].re = -2.5f * n++; out[i].im = i + 250; out[i].c = n; if (n) out[i + 32] = out[i];"
    result = rewritten(RULE, kernel(body, field="char").replace("re, im;", "re, im; uchar2 c;"))
    got = run_opencl(build(result), "k", np.zeros((32, 4), np.int8), np.zeros((64, 4), np.int8), np.int32(1))
    assert "kshim_word4" in result and got.tolist() == [[-2, i - 6, 2, 2] for i in range(32)] * 2


def test_eight_aligned_bytes_from_an_array_are_one_store():
    text = kernel(f"pair own[2]; own[0] = in[0]; own[1] = in[1]; if (n) out[i] = own[n]; {READ_BACK}")
    result = rewritten(RULE, text.replace("re, im; }", "re, im, c, d; } __attribute__((aligned(8)))"))
    assert "(volatile __global kshim_word8_8 *)" in result


def test_a_variable_index_into_a_split_array_is_no_chain_of_choices():
    text = kernel("uchar h[4] = {0}; for (int j = 0; j < n; j++) h[in[j].re & 3]++; out[i].re = h[0];")
    result = rewritten("scalarize-small-aggregates", text)
    assert "? kshim_h_0 : kshim_h_t" in result and "kshim_h_0 : kshim_h_t0 ==" not in result


@pytest.mark.parametrize("seed", range(20))
def test_generated_kernels_are_rewritten_whole_and_once(seed):
    rewritten(RULE, narrow_kernels.generate(seed))


@pytest.mark.parametrize(
    ("move", "count"),
    [
        ("mov (M1, 32) A(0,0)<2> B(0,0)<1;1,0>", 1),
        ("mov (M1, 32) A(0,0)<2> B(0,0)<2;1,0>", 0),
        ("mov (M1, 32) A(0,0)<2> C(0,0)<1;1,0>", 0),
    ],
    ids=["packed, read as plain", "packed, read as packed", "plain"],
)
def test_the_faulty_move_is_told_from_sound_ones(move, count):
    aliases = "".join(f".decl {name} v_type=G type=w num_elts=64 alias=<S, 0>\n" for name in "AB")
    assert len(ocloc.faulty_moves(f"{aliases}.decl C v_type=G type=w num_elts=32\n{move}")) == count


@pytest.mark.host("pyopencl")
@right.script
def test_stores_to_lanes_through_a_pointer_and_in_a_helper():
    helper = "void put(global uchar bytes[4], int v) { bytes[2] = v; bytes[3] = 0; }"
    body = """global uchar4 *own = (global uchar4 *)out + me;
        if (n) { own->x = me; own[0].y = 255; own->y++; put((global uchar *)own, 257); }
        out[me] += own->x;"""
    return checked_run(body, lambda me: 2 * me + 65536, helper)


test_the_advice = advice(
    "pyopencl/narrow_store__shared_first_half", ("global short *out", "volatile global short *out")
)
