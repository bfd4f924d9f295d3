"""The other tests rest on this: a process gets stored machine code only for an equal module."""

import pytest

from tests.startup.sitecustomize import LLVM_CACHE

pytestmark = pytest.mark.host("numba")

PROGRAM = """
import os, numba, numpy as np

for _ in range(int(os.environ["SKIPPED"])):
    numba.core.bytecode.FunctionIdentity.from_function(lambda: 0)  # this uses up a number for symbols
STEP = int(os.environ["STEP"])

@numba.njit
def total(n):
    return total(n - 1) + np.full(2, STEP)[0] if n else 0

print(numba.njit(lambda n: total(n) + 1)(3))
"""


def test_only_equal_modules_under_equal_settings_share_an_entry(python, tmp_path):
    (folder := tmp_path / "llvm").mkdir()

    def run(**variables):
        before = {(path, path.read_bytes()) for path in folder.iterdir()}
        done = python(PROGRAM, **{LLVM_CACHE: folder, "SKIPPED": 0, "STEP": 2, **variables})
        assert done.returncode == 0, done.stderr
        return int(done.stdout), {(path, path.read_bytes()) for path in folder.iterdir()} != before

    assert run() == (7, True)
    assert run(SKIPPED=1) == (7, False)
    assert run(STEP=3) == (10, True)
    assert run(NUMBA_LOOP_VECTORIZE=0) == (7, True)
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes()[:100])
    assert run() == (7, True)
