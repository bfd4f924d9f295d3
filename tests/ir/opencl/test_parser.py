from pathlib import Path

import pytest

from kshim.ir.opencl import may_spell, verify
from kshim.ir.source import SourceError

EVERYDAY = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void k(global double4 *d, global half *h, local uint *l, read_only image2d_t image, global int *n) {
  float whole, f = fract(read_imagef(image, sampler, (int2)(0, 0)).x * M_PI_F, &whole) + FLT_EPSILON;
  d[get_global_id(0)] = convert_double4(as_uchar4(f)) * DBL_MAX + INFINITY;
  vstore_half(f, 0, h);
  h[1] = h[0] * 2;
  atomic_inc(l);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  event_t copy = async_work_group_copy((local int *)l, n, 4, 0);
  wait_group_events(1, &copy);
  char limits[INT_MIN < 0 && UINT_MAX == 0xffffffff && LONG_MAX >> 62 == 1 && UCHAR_MAX == 255 ? 1 : -1];
  if (n == NULL) printf("%d\\n", limits[0]);
}
"""
ATOMICS = """kernel void k(global atomic_int *a) {
  atomic_fetch_add_explicit(a, work_group_reduce_add(1), memory_order_relaxed, memory_scope_work_group);
}"""


@pytest.mark.parametrize("standard", ["CL1.2", "CL2.0", "CL3.0"])
def test_what_the_specification_predefines_is_known(standard):
    verify(EVERYDAY + ATOMICS.replace("k(", "other(") * (standard != "CL1.2"), [f"-cl-std={standard}"])


@pytest.mark.host("pyopencl")
@pytest.mark.parametrize(
    "header", ["pyopencl-complex.h", "pyopencl-bessel-j.cl", "pyopencl-random123/philox.cl"]
)
def test_pyopencls_own_headers_parse(header):
    import pyopencl

    options = ["-DPYOPENCL_DEFINE_CDOUBLE", f"-I{Path(pyopencl.__file__).with_name('cl')}"]
    verify(f"#include <{header}>", options)


def test_an_error_in_a_header_names_the_header(tmp_path):
    (tmp_path / "broken.h").write_text("\nunknown_t x;")
    with pytest.raises(SourceError, match=r"broken\.h: line 2: unknown type name 'unknown_t'"):
        verify('#include "broken.h"', [f"-I{tmp_path}"])


def test_options_that_would_make_clang_write_files_are_not_passed_on(tmp_path):
    verify("kernel void k() {}", ["-MD", "-MF", str(tmp_path / "deps"), "-no-such-option"])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a = 1;", ["-I/for"], False),
        ("LOOP", ["-DLOOP=for(;;)"], True),
        ("f ## or", [], True),
        ("fo\\\nr", [], True),
        ("#include <x>", [], True),
    ],
)
def test_the_shortcut_never_hides_a_word(text, options, expected):
    assert may_spell(text, options, ["for"]) is expected
