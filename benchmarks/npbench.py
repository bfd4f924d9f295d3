"""Compile time and run time of NPBench's Numba programs, with kshim and with the blunt workarounds.

Each arm is a process of its own, and the arms take turns. Times are CPU time, as ratios to the plain arm.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean, median, quantiles
from typing import Any

from benchmarks import npbench_programs

_ARMS = {
    "plain": {"KSHIM": "0"},
    "kshim": {},
    "parallel=False": {"KSHIM_ONLY": "fallback-not-parallel"},
    "NUMBA_OPT=0": {"KSHIM": "0", "NUMBA_OPT": "0"},
}


def serve(checkout: Path) -> None:
    """Answer each program name on standard input with the CPU time of one call."""
    import_module("kshim")
    programs = {program.name: program for program in npbench_programs.load(checkout)}
    inputs: dict[str, Any] = {}
    for name in map(str.strip, sys.stdin):
        try:
            inputs = {name: inputs.get(name) or programs[name].inputs()}
            arguments = inputs[name]()
            start = time.process_time()
            programs[name].kernel()(*arguments)
            print(time.process_time() - start, flush=True)
        except Exception:
            print("nan", flush=True)


def measure(checkout: Path, names: Sequence[str], arms: Sequence[str], rounds: int) -> Any:
    """For each program that runs, the first call's and the later calls' times in each arm."""
    command = [sys.executable, "-m", __spec__.name, str(checkout), "--serve"]
    # Idle threads must sleep, or their spinning would count as work.
    env = {
        **os.environ,
        "OMP_WAIT_POLICY": "passive",
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONWARNINGS": "ignore",
    }
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers: dict[str, Any] = {arm: subprocess.Popen(command, env=env | _ARMS[arm], **pipes) for arm in arms}

    def call(arm: str, name: str) -> float:
        print(name, file=workers[arm].stdin, flush=True)
        return float(workers[arm].stdout.readline())

    for name in names:
        first = {arm: call(arm, name) for arm in arms}
        if first["plain"] != first["plain"]:
            print(f"{name}: fails without kshim", file=sys.stderr)
            continue
        times: dict[str, list[float]] = {arm: [] for arm in arms}
        for turn in range(rounds):
            for arm in arms[:: 1 if turn % 2 else -1]:
                times[arm].append(call(arm, name))
        yield {"name": name, "compile": {arm: first[arm] - median(times[arm]) for arm in arms}, "run": times}
    for worker in workers.values():
        worker.communicate()


def ratios(rows: Sequence[Any], arm: str) -> dict[str, list[float]]:
    return {
        "compile": [row["compile"][arm] / row["compile"]["plain"] for row in rows],
        "run": [min(row["run"][arm]) / min(row["run"]["plain"]) for row in rows],
    }


def plot(rows: Sequence[Any], arms: Sequence[str], path: Path) -> None:
    from matplotlib import pyplot, ticker

    figure, panels = pyplot.subplots(
        1, 2, figsize=(9, 1 + 0.6 * len(arms)), sharey=True, layout="constrained"
    )
    for panel, what in zip(panels, ("run", "compile"), strict=True):
        for arm in arms:
            panel.plot(ratios(rows, arm)[what], [arm] * len(rows), "o", alpha=0.45)
        panel.axvline(1, color="grey", linewidth=1)
        panel.set(xscale="log", xlabel=f"{what} time / plain Numba, one dot a program")
        panel.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        panel.xaxis.set_major_formatter("{x:g}")
        panel.xaxis.set_minor_formatter(ticker.NullFormatter())
        panel.margins(y=0.25)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of spcl/npbench")
    parser.add_argument("globs", nargs="*", default=["*"], help="which programs")
    parser.add_argument("--blunt", action="store_true", help="add the arms parallel=False and NUMBA_OPT=0")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="needs matplotlib")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve(args.checkout)
    arms, rows = list(_ARMS)[: 4 if args.blunt else 2], []
    names = [program.name for program in npbench_programs.load(args.checkout, args.globs)]
    for row in measure(args.checkout, names, arms, args.rounds):
        rows.append(row)
        print(json.dumps(row), file=sys.stderr, flush=True)
    for arm in arms[1:]:
        for what, values in ratios(rows, arm).items():
            low, _, high = quantiles(values, n=4)
            worst = rows[values.index(max(values))]["name"]
            spread = f"quartiles {low:.2f} to {high:.2f}, worst {max(values):.2f} ({worst})"
            print(f"{arm}, {what} time, {len(rows)} programs: {geometric_mean(values):.3f}; {spread}")
    if args.plot:
        plot(rows, arms[1:], args.plot)


if __name__ == "__main__":
    main()
