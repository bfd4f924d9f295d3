"""Run time, compile time and warm start of NPBench's Numba programs, with kshim and the blunt workarounds.

Each arm is a process of its own, and times are CPU time, as ratios to the plain arm. All share one core, so
that a change in the machine's speed meets them alike: they compile and start at once, and call in turns.
The control is plain Numba again, on the same machine code, so its ratios show the noise.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from operator import truediv
from pathlib import Path
from statistics import geometric_mean, median, quantiles
from typing import Any

from benchmarks import npbench_programs

_ARMS = {
    "plain": {"KSHIM": "0"},
    "control": {"KSHIM": "0"},
    "kshim": {},
    "parallel=False": {"KSHIM_ONLY": "fallback-not-parallel"},
    "NUMBA_OPT=0": {"KSHIM": "0", "NUMBA_OPT": "0"},
}
_BLUNT = ("parallel=False", "NUMBA_OPT=0")
# Idle threads must sleep, or their spinning would count as work. Installed packages have bytecode.
# Whether malloc hands memory back depends on a process's history, and changes a call's time fivefold.
QUIET = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "OMP_WAIT_POLICY": "passive",
    "NUMBA_NUM_THREADS": "2",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONWARNINGS": "ignore",
    "PYTHONDONTWRITEBYTECODE": "",
}
_MEASURES = ("run time", "compile time", "warm start")


class Arm:
    def __init__(self, name: str, checkout: Path, folder: Path) -> None:
        self._command = [sys.executable, "-m", "benchmarks.npbench_worker", str(checkout)]
        cache = folder / ("plain" if name == "control" else name)
        self._env = {**os.environ, **QUIET, **_ARMS[name], "NUMBA_CACHE_DIR": str(cache)}
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.worker: Any = subprocess.Popen(self._command, env=self._env, **pipes)

    def begin(self, program: str) -> None:
        print(program, file=self.worker.stdin, flush=True)

    def answer(self) -> Any:
        return json.loads(self.worker.stdout.readline())

    def call(self, program: str) -> Any:
        self.begin(program)
        return self.answer()

    def start_warm(self, program: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen([*self._command, program], env=self._env, stdout=subprocess.PIPE)


def measure(arms: dict[str, Arm], program: str, seconds: float) -> dict[str, Any]:
    """One program's costs in each arm. Its calls are repeated for about `seconds` in the plain arm."""
    if program.endswith("_n"):
        arms = {name: arm for name, arm in arms.items() if name != "parallel=False"}
    compiling = [name for name in arms if name != "control"]
    for name in compiling:
        arms[name].begin(program)
    first = {name: arms[name].answer() for name in compiling} | {"control": arms["control"].call(program)}
    if errors := {name: answer["error"] for name, answer in first.items() if "error" in answer}:
        return {"name": program, "errors": errors}
    calls: dict[str, list[float]] = {name: [] for name in arms}
    while len(calls["plain"]) < 5 or (len(calls["plain"]) < 80 * seconds and sum(calls["plain"]) < seconds):
        for name in list(arms)[:: 1 if len(calls["plain"]) % 2 else -1]:
            # A blunt arm may be a hundred times slower, which takes few calls to see.
            if name not in _BLUNT or sum(calls[name]) < seconds / 2:
                if "error" in (answer := arms[name].call(program)):
                    return {"name": program, "errors": {name: answer["error"]}}
                calls[name].append(answer["seconds"])
    started = {name: arms[name].start_warm(program) for name in ("plain", "kshim")}
    starts = {name: json.loads(process.communicate()[0]) for name, process in started.items()}
    return {
        "name": program,
        "rules": first["kshim"]["rules"],
        "same bits": {name: first[name]["bits"] == first["plain"]["bits"] for name in ("control", "kshim")},
        "run time": {name: median(map(truediv, calls[name], calls["plain"])) for name in arms},
        "compile time": {name: first[name]["seconds"] - median(calls[name]) for name in compiling},
        "warm start": starts if all(starts.values()) else {},
    }


def ratios(rows: Sequence[Any], what: str, arm: str) -> dict[str, float]:
    """Left out: programs that fail, that compile nothing, or whose bits vary even without kshim."""
    rows = [row for row in rows if arm in row.get(what, {}) and row["same bits"]["control"]]
    rows = [row for row in rows if row["compile time"]["plain"] > 0.01]
    # Compile time is the first call less a later one, which noise can make negative where calls are slow.
    return {row["name"]: row[what][arm] / row[what]["plain"] for row in rows if row[what][arm] > 0}


def report(rows: Sequence[Any]) -> None:
    for what in _MEASURES:
        for arm in list(_ARMS)[1:]:
            if len(found := ratios(rows, what, arm)) > 1:
                values, worst = list(found.values()), max(found, key=found.__getitem__)
                low, _, high = quantiles(values, n=4)
                print(
                    f"{what}, {arm}: {geometric_mean(values):.3f}; quartiles {low:.2f} to {high:.2f}; "
                    f"{sum(v > 1.05 for v in values)} of {len(values)} above 1.05; "
                    f"worst {found[worst]:.2f} ({worst})"
                )
    print(f"a rule fired in {sum(bool(row.get('rules')) for row in rows)} programs")
    for row in rows:
        if "errors" in row:
            print(f"{row['name']} fails: {row['errors']}")
        elif not row["same bits"]["kshim"]:
            print(
                f"{row['name']}: other bits with kshim"
                + ", and in the control" * (not row["same bits"]["control"])
            )


def plot(rows: Sequence[Any], path: Path) -> None:
    from matplotlib import pyplot, ticker

    figure, panels = pyplot.subplots(
        len(_MEASURES), figsize=(8, 5.5), layout="constrained", height_ratios=(4, 3, 1)
    )
    for panel, what in zip(panels, _MEASURES, strict=True):
        for number, arm in enumerate(list(_ARMS)[1:]):
            if values := list(ratios(rows, what, arm).values()):
                panel.plot(values, [arm] * len(values), "o", color=f"C{number}", alpha=0.3)
                panel.plot(geometric_mean(values), arm, "k|", markersize=18)
        panel.axvline(1, color="grey", linewidth=1)
        panel.set(xscale="log", xlabel=f"{what} / plain Numba")
        panel.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        panel.xaxis.set_major_formatter("{x:g}")
        panel.xaxis.set_minor_formatter(ticker.NullFormatter())
        panel.margins(y=0.25)
        panel.invert_yaxis()
    figure.suptitle("One dot a program; the bar is the geometric mean", fontsize="medium")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of spcl/npbench")
    parser.add_argument("globs", nargs="*", default=["*"], help="which programs")
    parser.add_argument("--blunt", action="store_true", help="add the arms " + " and ".join(_BLUNT))
    parser.add_argument("--seconds", type=float, default=0.5, help="of calls, for each program and arm")
    parser.add_argument("--out", type=Path, default=Path("build/npbench.jsonl"), help="a stopped run resumes")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="needs matplotlib")
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with args.out.open("a+") as out, tempfile.TemporaryDirectory() as folder:
        out.seek(0)
        rows = [json.loads(line) for line in out]
        names = [name for name in _ARMS if args.blunt or name not in _BLUNT]
        arms = {name: Arm(name, args.checkout, Path(folder)) for name in names}
        for program in npbench_programs.load(args.checkout, args.globs):
            if all(row["name"] != program.name for row in rows):
                rows.append(measure(arms, program.name, args.seconds))
                print(json.dumps(rows[-1]), file=out, flush=True)
        for arm in arms.values():
            arm.worker.communicate()
    report(rows)
    if args.plot:
        plot(rows, args.plot)


if __name__ == "__main__":
    main()
