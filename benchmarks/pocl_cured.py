"""Six kernels that PoCL gets wrong: cured by kshim, beside `-cl-opt-disable`.

python -m benchmarks.pocl_cured

Each case is checked against its reference. Its launch is then repeated on one thread, with many groups that
all do the same work, and the least CPU time is taken. Each arm has a process of its own, as it may hang.
"""

import os
import runpy
import signal
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

_FOLDER = Path(__file__).parent.parent / "compat/cases/pyopencl"
_CASES = (
    *("strided_then_tree__extremes", "exchange__mirror_tile", "untaken_return__partly_filled_group"),
    *("untaken_trap__row_leaders", "uneven_loop_barrier__first_round_only", "vector_trig__mixed_phases"),
)
_ITEMS, _RUNS, _CPU_SECONDS = 1 << 17, 7, 5


def _measure(name: str, variables: dict[str, str]) -> tuple[bool, float]:
    """Whether the result is right, and the seconds of one large launch."""
    os.environ.update(variables, POCL_MAX_PTHREAD_COUNT="1", POCL_CPU_MAX_CU_COUNT="1")
    warnings.simplefilter("ignore")
    import pyopencl as cl

    import kshim  # noqa: F401

    launches, launch = [], cl.Kernel.__call__

    def remember(*arguments: Any) -> Any:
        launches.append(arguments)
        return launch(*arguments)

    cl.Kernel.__call__ = remember
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    case = runpy.run_path(str(_FOLDER / f"{name}.py"))
    if not np.allclose(case["compiled"](), case["reference"](), rtol=1e-5, atol=0):
        return False, 0
    kernel, queue, _, group, *arguments = launches[-1]
    times = []
    for _ in range(_RUNS):
        start = time.process_time()
        launch(kernel, queue, (_ITEMS // group[0] * group[0],), group, *arguments).wait()
        times.append(time.process_time() - start)
    return True, min(times)


def _arm(name: str, **variables: str) -> tuple[str, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        try:
            is_right, seconds = pool.submit(_measure, name, variables).result()
        except BrokenProcessPool:
            return "crashes or hangs", 0
    return f"right, {1000 * seconds:.2f} ms" if is_right else "wrong", seconds


def main() -> None:
    for name in _CASES:
        cured, fast = _arm(name, KSHIM="1")
        unoptimised, slow = _arm(name, KSHIM="0", PYOPENCL_BUILD_OPTIONS="-cl-opt-disable")
        ratio = f"; {slow / fast:.1f} times as long" if slow and fast else ""
        print(f"{name}: with kshim {cured}; with -cl-opt-disable {unoptimised}{ratio}", flush=True)


if __name__ == "__main__":
    main()
