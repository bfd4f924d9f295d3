"""Compare generated array programs, compiled by Numba, with the interpreter: without kshim and with it.

    python -m tools.differential --count 2000
    python -m tools.differential --show 17

A stopped run goes on where it stopped. Exit status: 0 if kshim leaves no wrong result and breaks no
program, 1 otherwise, 2 if the run could not be made.
"""

from __future__ import annotations

import argparse
import json
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tools import programs, records


@cache
def _helper(name: str) -> Any:
    from numba import njit

    names: dict[str, Any] = {"__name__": programs.__name__}
    exec(programs.HELPERS, names)
    return njit(names[name])


def check(program: programs.Program) -> tuple[str, str]:
    """Whether the compiled program is `right`, `wrong` or `refused`, in its results and its arguments."""
    from numba import njit, prange

    def observe(kernel: Any) -> list[Any]:
        memory, arguments = program.inputs()
        return [*kernel(*arguments), memory]

    want = observe(program.load())
    kernel = program.load(prange, lambda function: _helper(function.__name__))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            got = observe(njit(parallel=program.parallel, no_cfunc_wrapper=True)(kernel))
    except Exception as error:
        return "refused", f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
    return "right" if all(map(np.array_equal, got, want)) else "wrong", ""


def _work(path: Path, seeds: range) -> None:
    from kshim import journal

    done = records.read(path)
    for seed in seeds:
        if not records.finished(done, str(seed)):
            records.settle()
            records.append(path, str(seed), "running")
            with journal.listening() as events:
                outcome, message = check(programs.generate(seed))
            rules = sorted({event.rule for event in events if event.action == "fired"})
            problems = [f"{event.rule}: {event.detail}" for event in events if event.action == "problem"]
            records.append(path, str(seed), outcome, message=message, rules=rules, problems=problems)


def summarise(off: records.Records, on: records.Records, seeds: range) -> dict[str, Any]:
    both = [
        str(seed) for seed in seeds if records.finished(off, str(seed)) and records.finished(on, str(seed))
    ]

    def is_finding(seed: str) -> bool:
        refused_anyway = on[seed]["outcome"] == off[seed]["outcome"] == "refused"
        return bool(on[seed].get("problems")) or not (on[seed]["outcome"] == "right" or refused_anyway)

    return {
        "programs": len(both),
        "without": dict(Counter(off[seed]["outcome"] for seed in both)),
        "with": dict(Counter(on[seed]["outcome"] for seed in both)),
        "findings": [int(seed) for seed in both if is_finding(seed)],
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--arm", choices=["off", "on", "both", "none"], default="both", help="what to run")
    parser.add_argument(
        "--out", type=Path, default=Path("build/differential"), help="folder for the outcomes"
    )
    parser.add_argument("--redo", action="store_true", help="run the findings again")
    parser.add_argument("--show", type=int, metavar="SEED", help="print one program")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--worker", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args(argv)
    if args.count < 1:
        parser.error("--count must be at least 1")
    seeds = range(args.first, args.first + args.count)
    if args.show is not None:
        program = programs.generate(args.show)
        print(f"# parallel={program.parallel}; a and b start at {program.places}, m at 24{program.source}")
        return 0
    if args.worker:
        _work(args.worker, seeds)
        return 0

    args.out.mkdir(parents=True, exist_ok=True)
    paths = {arm: args.out.resolve() / f"{arm}.jsonl" for arm in ("off", "on")}
    for seed in summarise(*map(records.read, paths.values()), seeds)["findings"] if args.redo else ():
        records.append(paths["on"], str(seed), "waiting")
    try:
        for arm, path in paths.items():
            if args.arm in (arm, "both"):
                options = [f"--first={args.first}", f"--count={args.count}", f"--worker={path}"]
                records.complete(["-m", "tools.differential", *options], arm == "on", path, {})
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return 2
    summary = summarise(records.read(paths["off"]), records.read(paths["on"]), seeds)
    if args.json:
        print(json.dumps(summary, indent=2))
    else:
        for arm in ("without", "with"):
            counts = [
                f"{n} {kind} ({n / summary['programs']:.1%})" for kind, n in sorted(summary[arm].items())
            ]
            print(f"{arm} kshim: {', '.join(counts)}")
        print(f"{summary['programs']} programs; findings: {summary['findings'] or 'none'}")
    return 1 if summary["findings"] else 0 if summary["programs"] == len(seeds) else 2


if __name__ == "__main__":
    sys.exit(main())
