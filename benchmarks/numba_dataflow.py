"""What the Numba dataflow rules cost: compile time, and the speed of cured and of healthy kernels.

    python -m benchmarks.numba_dataflow [compile] [growth] [cured] [healthy] [hot] [--rounds N] [--only GLOB]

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
from fnmatch import fnmatchcase
from statistics import geometric_mean, mean, median
from types import FunctionType
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

import kshim
from benchmarks.numba_hot_kernels import HOT
from benchmarks.numba_kernels import CURED, HEALTHY, Kernel, many_arrays, many_loops


def _rules(on: bool) -> AbstractContextManager[Any]:
    return nullcontext() if on else kshim.configured(disable="*")


def _build(function: Any, arguments: Any, parallel: bool, patched: bool) -> tuple[Any, float]:
    with _rules(patched):
        compiled = numba.njit(parallel=parallel)(function)
        gc.collect()
        gc.freeze()
        start = time.thread_time()
        compiled._compile_for_args(*arguments)
        return compiled, time.thread_time() - start


def compile_times(kernels: list[Kernel], rounds: int) -> None:
    print(f"{'compile time':<28}{'unpatched':>12}{'with kshim':>12}")
    ratios = []
    for kernel in kernels:
        times: dict[bool, list[float]] = {False: [], True: []}
        for turn in range(rounds):
            for patched in (bool(turn % 2), not turn % 2):
                times[patched].append(_build(kernel.function, kernel.inputs(), kernel.parallel, patched)[1])
        ratios.append(median(on / off for on, off in zip(times[True], times[False], strict=True)))
        print(f"{kernel.name:<28}{median(times[False]):>10.2f} s{ratios[-1]:>11.2f}x")
    print(f"{'mean':<40}{mean(ratios):>11.2f}x")


def _race(kernel: Kernel, arms: list[Callable[..., Any]], rounds: int) -> list[float]:
    """The speed of each arm as a multiple of the last one's. All must give the same answer."""
    outcomes = []
    for arm in arms:
        arguments = kernel.inputs()
        outcomes.append((arm(*arguments), *arguments))
    for outcome in outcomes:
        for got, want in zip(outcome, outcomes[-1], strict=True):
            assert got is want is None or np.allclose(got, want, equal_nan=True), (
                f"{kernel.name}: the arms disagree"
            )
    arguments, best = kernel.inputs(), [float("inf")] * len(arms)
    for turn in range(rounds * 40):
        for position in np.roll(range(len(arms)), turn):
            start = time.perf_counter()
            arms[position](*arguments)
            best[position] = min(best[position], time.perf_counter() - start)
    return [best[-1] / seconds for seconds in best]


def cured_speeds(kernels: list[Kernel], rounds: int) -> None:
    """The arm without the optimiser is the by-hand fix too, and only LLVM's passes over its IR are off."""
    print(f"{'speed, by-hand fix = 1':<28}{'with kshim':>12}{'parallel=False':>16}{'no optimiser':>16}")
    rows = []
    for kernel in (kernel for kernel in kernels if kernel.parallel):
        arms = [_build(kernel.function, kernel.inputs(), parallel, True)[0] for parallel in (True, False)]
        with patch.object(numba.config, "OPT", type(numba.config.OPT)(0)):
            arms.append(_build(_with_own_helpers(kernel.by_hand), kernel.inputs(), True, False)[0])
        arms.append(_build(kernel.by_hand, kernel.inputs(), True, False)[0])
        rows.append((kernel.name, _race(kernel, arms, rounds)[:-1]))
    means = [geometric_mean(column) for column in zip(*(speeds for _, speeds in rows), strict=True)]
    for name, (cured, serial, unoptimised) in [*rows, ("geometric mean", means)] if rows else ():
        print(f"{name:<28}{cured:>11.2f}x{serial:>15.2f}x{unoptimised:>15.2f}x")


def run_times(kernels: list[Kernel], rounds: int) -> None:
    """The control is plain Numba compiled again, so it shows what the mere placing of code does."""
    print(f"{'run time, unpatched = 1':<28}{'with kshim':>12}{'control':>12}")
    rows = []
    for kernel in kernels:
        arms = [
            _build(_with_own_helpers(kernel.function), kernel.inputs(), kernel.parallel, on)[0]
            for on in (True, False, False)
        ]
        rows.append([1 / speed for speed in _race(kernel, arms, rounds)[:2]])
        print(f"{kernel.name:<28}{rows[-1][0]:>11.2f}x{rows[-1][1]:>11.2f}x")
    for title, summary in (("geometric mean", geometric_mean), ("worst", max)):
        print(f"{title:<28}" + "".join(f"{summary(column):>11.3f}x" for column in zip(*rows, strict=True)))


def _with_own_helpers(function: Any) -> Any:
    """A jitted helper is compiled once, so each arm needs its own."""
    names = {
        name: numba.jit(value.py_func, **value.targetoptions) if isinstance(value, Dispatcher) else value
        for name, value in function.__globals__.items()
    }
    return FunctionType(function.__code__, names)


def main() -> None:
    growing = [make(count) for make in (many_arrays, many_loops) for count in (2, 5, 10, 15)]
    parts = {
        "compile": [(compile_times, HEALTHY), (compile_times, CURED)],
        "growth": [(compile_times, growing)],
        "cured": [(cured_speeds, CURED)],
        "healthy": [(run_times, HEALTHY)],
        "hot": [(run_times, HOT)],
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", action="append", metavar="GLOB", help="only the kernels of these names")
    args = parser.parse_args()
    if args.rounds < 1 or not set(args.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}, and --rounds is at least 1")
    warnings.simplefilter("ignore", numba.NumbaPerformanceWarning)
    warnings.simplefilter("error", kshim.KshimWarning)
    print(f"Numba {numba.__version__}, {numba.get_num_threads()} threads")
    for measure, kernels in (step for name in args.parts or parts for step in parts[name]):
        if chosen := [k for k in kernels if any(fnmatchcase(k.name, glob) for glob in args.only or ["*"])]:
            measure(chosen, args.rounds)


if __name__ == "__main__":
    main()
