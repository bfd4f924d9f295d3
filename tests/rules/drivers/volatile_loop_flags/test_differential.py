import shutil
import subprocess
import warnings
from dataclasses import replace

import pytest

from kshim import KshimWarning
from tests.rules.drivers.kernel_text import rewritten
from tools.flag_kernels import LENGTH, answers, generate

RULE = "volatile-loop-flags"
pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="the reference needs a C compiler")

KERNELS = [generate(seed) for seed in range(150)]


def test_random_kernels_match_and_keep_their_meaning():
    after = [replace(kernel, source=rewritten(RULE, kernel.source)) for kernel in KERNELS]
    assert all("volatile" in kernel.source for kernel in after)
    assert answers(after) == answers(KERNELS)


@pytest.mark.host("clspv")
def test_random_kernels_are_right_through_clspv():
    from benchmarks.flag_sweep import sweep

    with warnings.catch_warnings():
        warnings.simplefilter("error", KshimWarning)
        outcomes = list(sweep([kernel.seed for kernel in KERNELS[:40]]))
    assert any(one.unpatched != "right" for one in outcomes)
    assert [one.kernel.seed for one in outcomes if one.patched != "right"] == []


CLANG = next(filter(shutil.which, ["clang-15", "clang-14", "clang"]), None)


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
