"""The root of a tree, in a process that loads the recursive function from the cache."""

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

SOURCE = """
import numpy as np
from numba import njit

@njit(cache=True)
def root(parents, at):
    if parents[at] != at:
        return root(parents, parents[at])
    return parents[at]

def main():
    return root(np.array([0, 0, 1], np.uint64), np.uint32(2))
"""


def compiled():
    with tempfile.TemporaryDirectory(prefix="stored_") as folder:
        name = Path(folder).name
        Path(folder, f"{name}.py").write_text(SOURCE)
        sys.path.append(folder)
        import_module(name).main()
        sys.path.remove(folder)
        script = f"import kshim; from {name} import main; print('root', main())"
        done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, timeout=60)
        return done.stdout.count(b"root 0")


def reference():
    return 1
