"""Compare the NumPy functions, array methods and builtins of this Python's Numba with the interpreter.

    python -m tools.sweep [--plain] [--match REGEX] [--variant NAME] [--folder .sweep]

Each outcome is saved as it comes, so the same command goes on where it was stopped. Compilation is nearly
all of the cost, so the sweep sets NUMBA_OPT=0 unless that variable is given. It checks bounds, so that a
function that leaves its arrays counts as wrong and does not damage the calls after it.
"""

import argparse
import os
import re
import signal
import sys
import warnings
from collections import Counter
from pathlib import Path

import numba

from tools import records
from tools.sweep import calls, registries, trial, values

SECONDS_FOR_ONE = 90


def chosen(options: argparse.Namespace) -> dict[str, tuple[str, str]]:
    """Each expression and variant by its name in the records. All get one variant before the next."""
    matching = {call: calls.variants(call) for call in calls.expressions() if re.search(options.match, call)}
    return {
        f"{call} [{variant}]": (call, variant)
        for variant in options.variant or values.VARIANTS
        for call, own in matching.items()
        if variant in own
    }


def work(tests: dict[str, tuple[str, str]], path: Path) -> None:
    warnings.simplefilter("ignore")
    done = records.read(path)
    for name, (call, variant) in tests.items():
        if not records.finished(done, name):
            records.append(path, name, "running")
            signal.alarm(SECONDS_FOR_ONE)
            outcome, details = trial.run(call, variant)
            records.append(path, name, outcome, **details)
            records.settle()


def report(tests: dict[str, tuple[str, str]], path: Path, is_whole: bool) -> None:
    done = {name: record for name, record in sorted(records.read(path).items()) if name in tests}
    for name, record in done.items():
        if record["outcome"] in ("wrong", "crashed", "hang"):
            print(f"{record['outcome']}: {name}", *record.get("examples", ())[:1], sep="\n    ")
    if is_whole:
        ran = [tests[name][0] for name, record in done.items() if record.get("counts")]
        called = {name for call in set(ran) for name in calls.names_in(call)}
        known = {*registries.functions(), *registries.methods()}
        print(f"Called {len(known & called)} of {len(known)} names. Not called:", *sorted(known - called))
    counts = Counter(record["outcome"] for record in done.values())
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()), f"in {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--plain", action="store_true", help="run without kshim")
    parser.add_argument("--match", default="", help="only the expressions in which this pattern is found")
    parser.add_argument("--variant", action="append", choices=values.VARIANTS, help="only these types")
    parser.add_argument("--folder", type=Path, default=Path(".sweep"), help="where outcomes are kept")
    parser.add_argument("--report", action="store_true", help="run nothing, and report what is saved")
    parser.add_argument("--worker", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    tests = chosen(options)
    if options.worker:
        return work(tests, options.worker)
    options.folder.mkdir(parents=True, exist_ok=True)
    path = (
        options.folder.resolve() / f"numba-{numba.__version__}-{'plain' if options.plain else 'kshim'}.jsonl"
    )
    if not options.report:
        arguments = ["-m", "tools.sweep", *sys.argv[1:], "--worker", str(path)]
        env = {"NUMBA_OPT": os.environ.get("NUMBA_OPT", "0"), "NUMBA_BOUNDSCHECK": "1"}
        records.complete(arguments, not options.plain, path, env)
    report(tests, path, is_whole=not options.match)


if __name__ == "__main__":
    main()
