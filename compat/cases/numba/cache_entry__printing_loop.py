"""A parallel loop prints its steps, in a process that loads it from the cache."""

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

SOURCE = """
from numba import njit, prange

@njit(parallel=True, cache=True)
def main():
    for i in prange(1):
        print("step", i)
"""


def compiled():
    with tempfile.TemporaryDirectory(prefix="stored_") as folder:
        name = Path(folder).name
        Path(folder, f"{name}.py").write_text(SOURCE)
        sys.path.append(folder)
        import_module(name).main()
        sys.path.remove(folder)
        # The first line loads the code, so that the watchdog times only a call that may hang.
        script = f"import faulthandler, kshim; from {name} import main; main.compile(())\n"
        script += "faulthandler.dump_traceback_later(2, exit=True); main()"
        done = subprocess.run([sys.executable, "-uc", script], cwd=folder, capture_output=True)
        return done.stdout.count(b"step 0")


def reference():
    return 1
