"""What the Numba dataflow rules cost: compile time, and the speed of cured and of healthy kernels.

    python -m benchmarks.numba_dataflow [compile] [cured] [healthy] [--rounds N]

The arms take turns in one process, so that a busy machine spoils little. Compile time is the median ratio
of CPU times; speed compares best times.
"""

from __future__ import annotations

import argparse
import gc
import time
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from statistics import geometric_mean, median
from typing import Any

import numba
import numpy as np

import kshim
from benchmarks.numba_kernels import CURED, HEALTHY, Kernel


def _rules(on: bool) -> AbstractContextManager[Any]:
    return nullcontext() if on else kshim.configured(disable="*")


def _build(function: Any, arguments: Any, parallel: bool, patched: bool) -> tuple[Any, float]:
    with _rules(patched):
        compiled = numba.njit(parallel=parallel)(function)
        gc.collect()
        gc.freeze()
        start = time.thread_time()
        compiled.compile(tuple(map(numba.typeof, arguments)))
        return compiled, time.thread_time() - start


def compile_times(rounds: int) -> None:
    print(f"{'compile time':<24}{'unpatched':>12}{'with kshim':>12}")
    for title, kernels in (("healthy", HEALTHY), ("cured", CURED)):
        plain, extra = 0.0, 0.0
        for kernel in kernels:
            times: dict[bool, list[float]] = {False: [], True: []}
            for turn in range(rounds):
                for patched in (bool(turn % 2), not turn % 2):
                    times[patched].append(
                        _build(kernel.function, kernel.inputs(), kernel.parallel, patched)[1]
                    )
            seconds = median(times[False])
            ratio = median(on / off for on, off in zip(times[True], times[False], strict=True))
            plain, extra = plain + seconds, extra + seconds * ratio
            print(f"{kernel.name:<24}{seconds:>10.2f} s{ratio:>11.2f}x")
        print(f"{'all ' + title:<24}{plain:>10.2f} s{extra / plain:>11.2f}x")


def _race(kernel: Kernel, arms: list[Callable[..., Any]], rounds: int) -> list[float]:
    """The speed of each arm as a multiple of the last one's. All must give the same answer."""
    outcomes = []
    for arm in arms:
        arguments = kernel.inputs()
        outcomes.append((arm(*arguments), *arguments))
    for outcome in outcomes:
        for got, want in zip(outcome, outcomes[-1], strict=True):
            assert got is want is None or np.allclose(got, want), f"{kernel.name}: the arms disagree"
    arguments, best = kernel.inputs(), [float("inf")] * len(arms)
    for turn in range(rounds * 40):
        for position in np.roll(range(len(arms)), turn):
            start = time.perf_counter()
            arms[position](*arguments)
            best[position] = min(best[position], time.perf_counter() - start)
    return [best[-1] / seconds for seconds in best]


def cured_speeds(rounds: int) -> None:
    print(f"{'speed, by-hand fix = 1':<24}{'with kshim':>12}{'parallel=False':>16}")
    for kernel in (kernel for kernel in CURED if kernel.parallel):
        builds = [
            (kernel.function, True, True),
            (kernel.function, False, True),
            (kernel.by_hand, True, False),
        ]
        arms = [_build(function, kernel.inputs(), *how)[0] for function, *how in builds]
        cured, serial, _ = _race(kernel, arms, rounds)
        print(f"{kernel.name:<24}{cured:>11.2f}x{serial:>15.2f}x")


def healthy_speeds(rounds: int) -> None:
    print(f"{'speed, unpatched = 1':<24}{'with kshim':>12}")
    speeds = []
    for kernel in HEALTHY:
        arms = [_build(kernel.function, kernel.inputs(), kernel.parallel, on)[0] for on in (True, False)]
        speeds.append(_race(kernel, arms, rounds)[0])
        print(f"{kernel.name:<24}{speeds[-1]:>11.2f}x")
    print(f"{'geometric mean':<24}{geometric_mean(speeds):>11.2f}x")


def main() -> None:
    parts = {"compile": compile_times, "cured": cured_speeds, "healthy": healthy_speeds}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if args.rounds < 1 or not set(args.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}, and --rounds is at least 1")
    warnings.simplefilter("ignore", numba.NumbaPerformanceWarning)
    print(f"Numba {numba.__version__}, {numba.get_num_threads()} threads")
    for name in args.parts or parts:
        parts[name](args.rounds)


if __name__ == "__main__":
    main()
