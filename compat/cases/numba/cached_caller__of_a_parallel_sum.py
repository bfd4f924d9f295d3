"""A cached function calls a parallel one, in a process that loads it from the cache."""

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

SOURCE = """
from numba import njit, prange

@njit(parallel=True)
def total(n):
    found = 0
    for i in prange(n):
        found += i
    return found

@njit(cache=True)
def main():
    return total(5)
"""


def compiled():
    with tempfile.TemporaryDirectory(prefix="stored_") as folder:
        name = Path(folder).name
        Path(folder, f"{name}.py").write_text(SOURCE)
        sys.path.append(folder)
        import_module(name).main()
        sys.path.remove(folder)
        script = f"import kshim; from {name} import main; print('total', main())"
        done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True)
        return done.stdout.count(b"total 10")


def reference():
    return 1
