"""A cached gufunc whose kernel is compiled again, while the file of its loop stays."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
from numba import guvectorize

SOURCE = """
def halve(v, out):
    out[0] = v[0] / 2
"""


def compiled():
    with tempfile.TemporaryDirectory(prefix="stored_") as folder:
        name = Path(folder).name
        Path(folder, f"{name}.py").write_text(SOURCE)
        sys.path.append(folder)
        kernel = import_module(name).halve
        sys.path.remove(folder)
        compile_it = guvectorize(["void(f8[:], f8[:])"], "(n)->(n)", cache=True)
        compile_it(kernel)
        for stored in Path(folder).rglob(f"{name}.halve*"):
            stored.unlink()
        return compile_it(kernel)(np.ones(1))


def reference():
    return np.ones(1) / 2
