"""Compare generated programs, compiled by Numba, with the interpreter: without kshim and with it.

    python -m tools.differential --count 2000
    python -m tools.differential --count 2000 --arm needed --out build/py313
    python -m tools.differential --sum build/py310 build/py313
    python -m tools.differential --show 17 > program.py

A run of a program is right, wrong, a leak, refused (Numba raised), crashed or a hang. The verdicts:

    harmed          right without kshim; with it not right, or other bits or types, a leak or a warning
    still wrong     right neither way
    warned          not right without kshim, and kshim says that it could not apply a rule
    cured           right only with kshim
    refused anyway, leaks anyway, right
                    the same both ways

A stopped run goes on where it stopped. Exit status: 1 for any of the first three verdicts, 2 if the run
could not be made or is not complete, otherwise 0. Needs Linux with glibc.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import resource
import signal
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from tools import programs, records
from tools.programs import isolation, script, trial, verdicts

COMPILE_SECONDS = 600
Summary = dict[str, Any]


def _path(folder: Path, arm: str) -> Path:
    return folder.resolve() / f"{arm}.jsonl"


def _finished(folder: Path, arm: str) -> dict[int, verdicts.Record]:
    found = records.read(_path(folder, arm))
    return {int(seed): record for seed, record in found.items() if records.finished(found, seed)}


def _work(args: argparse.Namespace, seeds: Iterable[int]) -> int:
    from kshim.core import journal

    path, folder = args.worker, args.worker.parent
    if args.arm == "needed":
        on = _finished(folder, "on")
        seeds = [seed for seed in seeds if seed in on and verdicts.needs_plain_run(on[seed])]
    done = _finished(folder, path.stem)
    for seed in (seed for seed in seeds if seed not in done):
        program = programs.generate(seed)
        records.settle()
        records.append(path, str(seed), "running")
        signal.alarm(COMPILE_SECONDS + round(len(program.placements) * isolation.deadline(args.limit)))
        with journal.listening() as events:
            found = isolation.check(program, args.limit)
        signal.alarm(0)
        rules = sorted({event.rule for event in events if event.action == "fired"})
        problems = [f"{event.rule}: {event.detail}" for event in events if event.action == "problem"]
        records.append(path, str(seed), **found, steps=program.steps, rules=rules, problems=problems)
        # Numba never frees what it has compiled.
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > args.memory * 1024:
            return records.RESTART
    return 0


def _claim(folder: Path) -> None:
    """Record the versions, and refuse a folder that holds the outcomes of others."""
    try:
        stack = {name: metadata.version(name) for name in ("numba", "numpy")}
    except metadata.PackageNotFoundError as error:
        raise RuntimeError(f"{error.name} is not installed") from None
    stack = {"python": platform.python_version(), **stack, "opt": os.environ.get("NUMBA_OPT", "default")}
    if _stack(folder) not in ({}, stack):
        raise RuntimeError(f"{folder} holds a run with {_stack(folder)}; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "stack.json").write_text(json.dumps(stack))


def _stack(folder: Path) -> dict[str, str]:
    path = folder / "stack.json"
    return json.loads(path.read_text()) if path.exists() else {}


def _run(args: argparse.Namespace, seeds: range) -> None:
    _claim(args.out)
    arms = {"both": ["off", "on"], "needed": ["on", "off"]}.get(args.arm, [args.arm])
    for seed in summarise(args.out, seeds)["findings"] if args.redo else ():
        records.append(_path(args.out, "on"), str(seed), "waiting")
    for arm in arms:
        path = _path(args.out, arm)
        options = [f"--{name}={getattr(args, name)}" for name in ("first", "count", "limit", "memory")]
        options += [f"--worker={path}", f"--arm={args.arm if arm == 'off' else arm}"]
        records.complete(["-m", "tools.differential", *options], arm == "on", path, trial.ENVIRONMENT)


def summarise(folder: Path, seeds: Iterable[int] | None = None) -> Summary:
    """Of the seeds that have a verdict, by default all. `without` counts those that ran without kshim."""
    off, on = _finished(folder, "off"), _finished(folder, "on")
    started = (
        sorted(map(int, records.read(_path(folder, "on")).keys() | map(str, off))) if seeds is None else seeds
    )
    judged = {seed: verdicts.verdict(off.get(seed), on[seed]) if seed in on else None for seed in started}
    done = [seed for seed in judged if judged[seed]]
    return {
        "stack": _stack(folder),
        "programs": len(done),
        "unfinished": len(judged) - len(done),
        "without": dict(Counter(off[seed]["outcome"] for seed in done if seed in off)),
        "with": dict(Counter(on[seed]["outcome"] for seed in done)),
        "verdicts": dict(Counter(judged[seed] for seed in done)),
        **{kind: [seed for seed in done if judged[seed] == kind] for kind in verdicts.FINDINGS},
        "findings": [seed for seed in done if judged[seed] in verdicts.FINDINGS],
    }


def _table(summaries: Mapping[Path, Summary]) -> str:
    rows = [
        ["Run", "Python", "Numba", "Programs", "Run without kshim", *map(str.capitalize, verdicts.VERDICTS)]
    ]
    counts = []
    for folder, summary in summaries.items():
        by_verdict = [summary["verdicts"].get(kind, 0) for kind in verdicts.VERDICTS]
        counts.append([summary["programs"], sum(summary["without"].values()), *by_verdict])
        rows.append([folder.name, *(summary["stack"].get(x, "?") for x in ("python", "numba")), *counts[-1]])
    if len(counts) > 1:
        rows.append(["All", "", "", *map(sum, zip(*counts, strict=True))])
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def _report(summaries: Mapping[Path, Summary]) -> None:
    print(_table(summaries))
    for folder, summary in summaries.items():
        print(f"\n{folder}")
        for arm in ("without", "with"):
            counts = ", ".join(f"{n} {outcome}" for outcome, n in sorted(summary[arm].items()))
            print(f"  {arm} kshim: {counts or 'not run'}")
        on = _finished(folder, "on")
        for kind in verdicts.FINDINGS:
            for seed in summary[kind]:
                why = "; ".join(filter(None, [on[seed].get("message"), *on[seed].get("problems", [])]))
                print(
                    f"  {kind} {seed}: {on[seed]['outcome']}; {why[:150] or 'other bits, types or warnings'}"
                )
        if summary["unfinished"]:
            print(f"  {summary['unfinished']} programs have no verdict yet")


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--first", type=int, default=0, help="the first seed")
    add("--count", type=int, default=100)
    add(
        "--arm",
        choices=["off", "on", "both", "needed", "none"],
        default="both",
        help="what to run; `needed` runs without kshim only what is not exactly right with it,\n"
        "and so counts most of the cured as right",
    )
    add("--out", type=Path, default=Path("build/differential"), help="folder for the outcomes")
    add("--redo", action="store_true", help="run the findings again with kshim")
    add("--limit", type=float, default=5, metavar="SECONDS", help="processor time for a placement's calls")
    add("--memory", type=int, default=2000, metavar="MB", help="start a new worker once it has grown to this")
    add("--sum", type=Path, nargs="+", metavar="FOLDER", help="run nothing, and sum up these folders")
    add("--show", type=int, metavar="SEED", help="print a script that holds one program and its check")
    add("--json", action="store_true")
    add("--worker", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args(argv)
    if args.count < 1:
        parser.error("--count must be at least 1")
    if not 0 < args.limit <= 3600:
        parser.error("--limit must be above 0, and at most 3600")
    for folder in args.sum or ():
        if not _stack(folder):
            parser.error(f"{folder} holds no run")
    return args


def main(argv: Sequence[str] | None = None) -> int:
    args = _arguments(argv)
    seeds = range(args.first, args.first + args.count)
    if args.show is not None:
        print(script.standalone(programs.generate(args.show)), end="")
        return 0
    if args.worker:
        return _work(args, seeds)
    if not args.sum and args.arm != "none":
        try:
            _run(args, seeds)
        except RuntimeError as error:
            print(error, file=sys.stderr)
            return 2

    summaries = {x: summarise(x) for x in args.sum} if args.sum else {args.out: summarise(args.out, seeds)}
    if args.json:
        print(
            json.dumps(
                {str(x): summaries[x] for x in args.sum} if args.sum else summaries[args.out], indent=2
            )
        )
    else:
        _report(summaries)
    if any(summary["findings"] for summary in summaries.values()):
        return 1
    return 2 if any(summary["unfinished"] for summary in summaries.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
