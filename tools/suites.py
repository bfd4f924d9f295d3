"""Run other projects' test suites without and with kshim, and list the tests whose outcomes differ.

    python -m tools.suites 'numba-*'
    python -m tools.suites numba-parfors --enable wrapping-integers

Every outcome is appended to a file as it comes, so a stopped run goes on where it stopped.
Exit status: 0 same outcomes, 1 differences, 2 could not run or not finished.
"""

from __future__ import annotations

import argparse
import fnmatch
import json
import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tools import records
from tools.records import Records

RECORDER = "tools.suite_recorder"


@dataclass(frozen=True)
class Suite:
    """Pytest's arguments for one suite. `$NAME` in them is read from the environment, for checkouts."""

    args: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)


def _numba(*modules: str) -> tuple[str, ...]:
    return ("--pyargs", *(f"numba.tests.{module}" for module in modules))


SUITES: dict[str, Suite] = {
    # The runner class starts each other class in a child and reports one outcome for all its tests.
    "numba-parfors": Suite(
        (*_numba("test_parfors_passes", "test_parfors"), "-k", "not TestParforsRunner"), {"SUBPROC_TEST": "1"}
    ),
    "numba-array-exprs": Suite(_numba("test_array_exprs")),
    "numba-array-analysis": Suite(_numba("test_array_analysis")),
    "numba-closures": Suite(_numba("test_closure")),
    "numba-comprehensions": Suite(_numba("test_comprehension")),
    "numba-gufuncs": Suite(_numba("npyufunc.test_gufunc", "npyufunc.test_update_inplace")),
    "numba-caching": Suite(_numba("test_caching", "test_parfors_caching", "npyufunc.test_caching")),
    "numba-ufuncs": Suite(_numba("test_ufuncs", "npyufunc.test_ufunc", "npyufunc.test_dufunc")),
}


def _record_file(folder: Path, name: str, arm: str, enable: str) -> Path:
    forced = "+" + "".join(c if c.isalnum() else "-" for c in enable) if arm == "on" and enable else ""
    return folder / f"{name}.{arm}{forced}.jsonl"


def run_arm(suite: Suite, arm: str, path: Path, enable: str = "") -> None:
    """Run the tests that `path` has no outcome for, in a new process after each crash."""
    options = ["-q", "-p", RECORDER, "-p", "no:cacheprovider", "-c", os.devnull]
    arguments = ["-m", "pytest", *options, *map(os.path.expandvars, suite.args)]
    env = {**suite.env, "KSHIM_ENABLE": enable, "SUITE_RECORD": str(path)}
    records.complete(arguments, arm == "on", path, env)


def compare(off: Records, on: Records) -> dict[str, Any]:
    """Counts, and the tests that finished in both arms with different outcomes."""
    tests = off.keys() | on.keys()
    both = sorted(t for t in tests if records.finished(off, t) and records.finished(on, t))
    return {
        "compared": len(both),
        "unfinished": len(tests) - len(both),
        "outcomes": dict(Counter(on[test]["outcome"] for test in both)),
        "rewritten": sum(bool(on[test].get("rules")) for test in both),
        "differences": [
            {"test": test, "off": off[test]["outcome"], "on": on[test]["outcome"]}
            | {"rules": on[test].get("rules", []), "message": on[test].get("message", "")}
            for test in both
            if off[test]["outcome"] != on[test]["outcome"]
        ],
    }


def _forget(path: Path, tests: Sequence[str]) -> None:
    for test in tests:
        records.append(path, test, "waiting")


def _show(name: str, result: Mapping[str, Any]) -> None:
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in sorted(result["outcomes"].items()))
    print(
        f"{name}: {result['compared']} compared ({outcomes}), {result['rewritten']} rewritten, "
        f"{len(result['differences'])} differ, {result['unfinished']} unfinished"
    )
    for row in result["differences"]:
        print(f"  {row['test']}: {row['off']} -> {row['on']} {row['rules']} {row['message']}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="+", metavar="SUITE", help="globs over: " + ", ".join(SUITES))
    parser.add_argument("--arm", choices=["off", "on", "both", "none"], default="both", help="what to run")
    parser.add_argument("--enable", default="", help="KSHIM_ENABLE for the arm with kshim")
    parser.add_argument("--out", type=Path, default=Path("build/suites"), help="folder for the outcomes")
    parser.add_argument(
        "--redo",
        metavar="RULE",
        help="run again the tests in which this rule fired (a glob), or 'differences'",
    )
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    names: list[str] = []
    for pattern in args.suites:
        matches = fnmatch.filter(SUITES, pattern.strip().lower())
        if not matches:
            parser.error(f"no suite matches {pattern!r}; known: {', '.join(SUITES)}")
        names += [name for name in matches if name not in names]

    args.out.mkdir(parents=True, exist_ok=True)
    results = {}
    for name in names:
        paths = {arm: _record_file(args.out.resolve(), name, arm, args.enable) for arm in ("off", "on")}
        off, on = map(records.read, paths.values())
        if args.redo == "differences":
            _forget(paths["on"], [row["test"] for row in compare(off, on)["differences"]])
        elif args.redo:
            _forget(paths["on"], [t for t, r in on.items() if fnmatch.filter(r.get("rules", []), args.redo)])
        try:
            for arm, path in paths.items():
                if args.arm in (arm, "both"):
                    run_arm(SUITES[name], arm, path, args.enable)
        except RuntimeError as error:
            print(f"{name}: {error}", file=sys.stderr)
            return 2
        results[name] = compare(*map(records.read, paths.values()))
        if not args.json:
            _show(name, results[name])
    if args.json:
        print(json.dumps(results, indent=2))
    if any(result["differences"] for result in results.values()):
        return 1
    return 2 if any(result["unfinished"] or not result["compared"] for result in results.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
