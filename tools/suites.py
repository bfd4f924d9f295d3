"""Run other projects' test suites without and with kshim, and list the tests whose outcomes differ.

    python -m tools.suites 'numba.*' --arm needed       # each module of Numba's own tests
    PYOPENCL_SOURCE=$PWD/pyopencl-2026.1.5 python -m tools.suites pyopencl --forced

Every outcome is appended to a file as it comes, so a stopped run goes on where it stopped.
Exit status: 0 fine, 1 an unexplained difference or warning, 2 could not run or not finished.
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
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any

from kshim.core import documents
from tools import records
from tools.records import Records

RECORDER = "tools.suite_recorder"
NUMBA_EXPECTS = documents.read_toml(Path(__file__).with_name("numba_expects.toml"))


@dataclass(frozen=True)
class Suite:
    """Pytest's arguments for one suite. `$NAME` in them is read from the environment, for checkouts.

    `explained` says, for each glob of tests, why they may fail or warn under kshim.
    """

    args: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    explained: Mapping[str, str] = field(default_factory=dict)

    def explanation(self, test: str) -> str:
        name = test.partition("[")[0]
        return next((why for glob, why in self.explained.items() if fnmatch.fnmatchcase(name, glob)), "")


def _numba_suites() -> dict[str, Suite]:
    """One for each module, since every compilation reaches some patch. Those in `gdb` need a debugger."""
    spec = find_spec("numba")
    folder = Path(spec.origin).with_name("tests") if spec and spec.origin else None
    paths = sorted(folder.rglob("test_*.py")) if folder else []
    names = [".".join(path.relative_to(folder).with_suffix("").parts) for path in paths]
    suites = {
        f"numba.{name}": Suite(("--pyargs", f"numba.tests.{name}"), explained=NUMBA_EXPECTS)
        for name in names
        if not name.startswith("gdb.")
    }
    # The runner class starts each other class in a child and reports one outcome for all its tests.
    arguments = ("--pyargs", "numba.tests.test_parfors", "-k", "not TestParforsRunner")
    return suites | {"numba.test_parfors": Suite(arguments, {"SUBPROC_TEST": "1"}, NUMBA_EXPECTS)}


SUITES: dict[str, Suite] = {
    **_numba_suites(),
    "pyopencl": Suite(
        ("$PYOPENCL_SOURCE/test",),
        {"PYOPENCL_TEST": "portable"},
        dict.fromkeys(
            ("*::test_view_and_strides", "*::test_slice_copy", "*::test_assign_different_strides"),
            "it expects an error where kshim gives NumPy's result",
        ),
    ),
    "quantecon": Suite(("--pyargs", "quantecon.markov", "quantecon.optimize", "-m", "not slow")),
    "pynndescent": Suite(
        tuple(
            f"$PYNNDESCENT_SOURCE/pynndescent/tests/test_{name}.py" for name in ("distances", "rank", "utils")
        )
    ),
}


def default_rules() -> str:
    """The rules that some table turns on for some stack."""
    from kshim.hooks import policy

    return ",".join(sorted({bug.rule for bug in policy.bugs() if bug.default}))


def _known() -> str:
    return ", ".join(["numba.MODULE", *(name for name in SUITES if not name.startswith("numba."))])


def _record_file(folder: Path, name: str, arm: str, enable: str) -> Path:
    forced = "+" + sha256(enable.encode()).hexdigest()[:8] if arm == "on" and enable else ""
    return folder / f"{name}.{arm}{forced}.jsonl"


def run_arm(suite: Suite, arm: str, path: Path, enable: str = "", passed: Path | str = "") -> None:
    """Run the tests that are not in `path` or `passed`, in a new process after each crash."""
    # Numba cannot compile an `assert` that pytest has rewritten.
    options = ["-q", "--assert=plain", "-p", RECORDER, "-p", "no:cacheprovider", "-c", os.devnull]
    try:
        arguments = ["-m", "pytest", *options, *(Template(arg).substitute(os.environ) for arg in suite.args)]
    except KeyError as error:
        raise RuntimeError(f"set {error.args[0]} to the absolute path of the project's source") from None
    env = {**suite.env, "KSHIM_ENABLE": enable, "SUITE_RECORD": str(path), "SUITE_PASSED": str(passed)}
    records.complete(arguments, arm == "on", path, env)


def compare(suite: Suite, off: Records, on: Records) -> dict[str, Any]:
    """Counts, and of the tests that finished in both arms, those that differ and those that warned."""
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
            | {"explanation": suite.explanation(test)}
            for test in both
            if off[test]["outcome"] != on[test]["outcome"]
        ],
        "warnings": [
            {"test": test, "message": message, "explanation": suite.explanation(test)}
            for test in both
            for message in on[test].get("problems", [])
        ],
    }


def _passed(path: Path) -> Records:
    return {test: record for test, record in records.read(path).items() if record["outcome"] == "passed"}


def _findings(result: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [*result["differences"], *result["warnings"]]


def _forget(path: Path, tests: Sequence[str]) -> None:
    for test in tests:
        records.append(path, test, "waiting")


def _show(name: str, result: Mapping[str, Any]) -> None:
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in sorted(result["outcomes"].items()))
    print(
        f"{name}: {result['compared']} compared ({outcomes}), {result['rewritten']} rewritten, "
        f"{len(result['differences'])} differ, {len(result['warnings'])} warnings, "
        f"{result['unfinished']} unfinished"
    )
    for row in result["differences"]:
        why = row["explanation"] or f"UNEXPLAINED {row['rules']} {row['message']}"
        print(f"  {row['test']}: {row['off']} -> {row['on']}: {why}")
    for row in result["warnings"]:
        print(f"  {row['test']}: warned: {row['explanation'] or 'UNEXPLAINED ' + row['message']}")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="+", metavar="SUITE", help=f"globs over: {_known()}")
    parser.add_argument(
        "--arm",
        choices=["off", "on", "both", "needed", "none"],
        default="both",
        help="what to run; `needed` runs without kshim only what does not pass with it",
    )
    parser.add_argument("--enable", default="", help="KSHIM_ENABLE for the arm with kshim")
    parser.add_argument("--forced", action="store_true", help="also force every default rule past its gate")
    parser.add_argument("--out", type=Path, default=Path("build/suites"), help="folder for the outcomes")
    parser.add_argument(
        "--redo",
        metavar="RULE",
        help="run again the tests in which this rule fired (a glob), or 'differences' and warnings",
    )
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    names: list[str] = []
    for pattern in args.suites:
        matches = fnmatch.filter(SUITES, pattern.strip().lower())
        if not matches:
            parser.error(f"no suite matches {pattern!r}; known: {_known()}")
        names += [name for name in matches if name not in names]

    args.out.mkdir(parents=True, exist_ok=True)
    results = {}
    enable = ",".join(filter(None, [args.enable, default_rules() if args.forced else ""]))
    for name in names:
        paths = {arm: _record_file(args.out.resolve(), name, arm, enable) for arm in ("off", "on")}
        off, on = map(records.read, paths.values())
        if args.redo == "differences":
            _forget(paths["on"], [row["test"] for row in _findings(compare(SUITES[name], off, on))])
        elif args.redo:
            _forget(paths["on"], [t for t, r in on.items() if fnmatch.filter(r.get("rules", []), args.redo)])
        try:
            if args.arm == "needed":
                run_arm(SUITES[name], "on", paths["on"], enable)
                if _passed(paths["on"]).keys() != records.read(paths["on"]).keys():
                    run_arm(SUITES[name], "off", paths["off"], passed=paths["on"])
            for arm, path in paths.items():
                if args.arm in (arm, "both"):
                    run_arm(SUITES[name], arm, path, enable)
        except RuntimeError as error:
            print(f"{name}: {error}", file=sys.stderr)
            return 2
        off, on = map(records.read, paths.values())
        results[name] = compare(SUITES[name], _passed(paths["on"]) | off if args.arm == "needed" else off, on)
        if not args.json:
            _show(name, results[name])
    if args.json:
        print(json.dumps(results, indent=2))
    if any(not row["explanation"] for result in results.values() for row in _findings(result)):
        return 1
    is_empty = not any(result["compared"] for result in results.values())
    return 2 if is_empty or any(result["unfinished"] for result in results.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
