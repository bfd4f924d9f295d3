"""What kshim costs a program that it does not change: import, warm start, calls, and memory."""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path
from statistics import median

from kshim.core import journal

_IMPORT = "import time; t = time.process_time(); import {}; print(time.process_time() - t)"
_WARM_START = """
import time
{}
import numba, numpy as np

@numba.njit(cache=True)
def total(a):
    return a.sum()

total(np.ones(3))
print(time.process_time())
"""
_CALL = """
import time, timeit
{}
import numba
f = numba.njit(lambda x: x + 1.0)
f(1.0)
print(min(timeit.repeat("f(1.0)", globals=globals(), timer=time.process_time, number=100_000, repeat=15)))
"""


def compare(title: str, programs: tuple[str, str], rounds: int, folder: Path) -> None:
    """Print the second program's CPU time over the first's, with the two sharing one core."""
    # Installed packages have bytecode, so the checkout gets it too.
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": str(Path(__file__).parent.parent)}
    scripts = [folder / f"arm{number}.py" for number in range(2)]
    for script, program in zip(scripts, programs, strict=True):
        script.write_text(program)
    pairs = []
    for _ in range(rounds + 1):
        both = [subprocess.Popen([sys.executable, one], env=env, stdout=subprocess.PIPE) for one in scripts]
        pairs.append([float(process.communicate()[0]) for process in both])
    ratios = sorted(patched / plain for plain, patched in pairs[1:])  # the first round fills the caches
    spread = f"quartiles {ratios[rounds // 4]:.3f} to {ratios[-1 - rounds // 4]:.3f}"
    print(f"{title}: {median(ratios):.3f} ({spread})", flush=True)


def journal_growth() -> float:
    """The journal's memory after 100,000 kernels over that after 10,000."""
    tracemalloc.start()
    sizes = []
    for number in range(1, 100_001):
        journal.fired("a-rule", kernel=f"kernel{number:06}")
        if number in (10_000, 100_000):
            sizes.append(tracemalloc.get_traced_memory()[0])
    return sizes[1] / sizes[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        for title, template, lines in (
            ("import kshim / import numba", _IMPORT, ("numba", "kshim")),
            ("start from a warm cache, with / without kshim", _WARM_START, ("", "import kshim")),
            ("call of a compiled function, with / without kshim", _CALL, ("", "import kshim")),
        ):
            compare(title, (template.format(lines[0]), template.format(lines[1])), rounds, Path(folder))
    print(f"journal memory, 100,000 / 10,000 kernels: {journal_growth():.3f}")


if __name__ == "__main__":
    main()
