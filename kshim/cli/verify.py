"""`kshim verify`: run a program, and compare calls of each kernel with a reference and with plain runs."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import kshim
from kshim import verify
from kshim.cli import add_json, print_json
from kshim.cli import run as run_command
from kshim.cli.terminal import printable, progress
from kshim.core import journal, settings
from kshim.errors import KshimError
from kshim.hooks import launch
from kshim.verify import edits, report, sarif


def _positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError(f"{text!r} must be above 0 and below a million")
    return float(text)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for name, meaning in (
        ("calls", "first calls to check for each signature and layout"),
        ("seconds", "time limit for one run of a reference"),
        ("megabytes", "size limit for one call's arrays"),
    ):
        add(f"--{name}", type=_positive, default=getattr(verify.Budget, name), help=meaning)
    add("--output", type=Path, default=Path("kshim-findings"), metavar="DIR", help="where reproducers go")
    add(
        "--shrink-seconds",
        type=float,
        default=report.SHRINK_SECONDS,
        help="time limit for shrinking one finding",
    )
    add(
        "--fail-on",
        action="append",
        metavar="LIST",
        help="what gives status 1: wrong (always), cured, unchecked",
    )
    add("--sarif", type=Path, metavar="FILE", help="also write the findings for code scanning")
    add("--diff", action="store_true", help="print only a patch of the edits that were run and found right")
    add_json(parser)
    run_command.configure(parser)
    parser.usage = "kshim verify [OPTIONS] (SCRIPT | NOTEBOOK | COMMAND | -m MODULE | -c CODE) [ARGUMENT ...]"


def run(args: argparse.Namespace) -> int:
    command, fail_on = run_command.command_line(args), report.conditions(args.fail_on)
    if args.diff and args.json:
        raise KshimError("--diff and --json both take standard output; choose one")
    with tempfile.TemporaryDirectory(prefix="kshim-") as folder:
        budget = verify.Budget(folder, args.calls, args.seconds, args.megabytes)
        events = settings.current().journal or os.path.join(folder, "journal")
        env = launch.environment() | budget.variable() | {"KSHIM_JOURNAL": events}
        if not kshim.installed():
            env |= {"KSHIM": "1", "KSHIM_DISABLE": "*"}  # watching needs the hooks, but no rule
        # With --json or --diff, standard output is the report's alone.
        status = subprocess.call(command, env=env, stdout=2 if args.json or args.diff else None)
        fired = journal.gather(events)
        output, seconds = args.output.resolve(), max(args.shrink_seconds, 0)
        found = report.build(Path(folder), output, fired, lambda line: progress(f"kshim: {line}"), seconds)
    if args.json:
        print_json({"exit_status": status, **report.as_json(found)})
    else:
        print(printable(str(found)), file=sys.stderr if args.diff else None)
    if args.diff:
        sys.stdout.buffer.write(
            edits.patch([e for each in (*found.findings, *found.cured) for e in each.edits])
        )
    if args.sarif:
        sarif.write(found, args.sarif)
    if status:
        print(f"kshim: the program ended with status {status}", file=sys.stderr)
    return 1 if found.fails_on(fail_on) else 2 if status else 0
