"""`kshim verify`: run a program, and compare each kernel's first calls with a reference."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import kshim
from kshim import verify
from kshim.cli import add_json, print_json
from kshim.cli import run as run_command
from kshim.cli.terminal import printable
from kshim.hooks import launch
from kshim.verify import report


def _positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError(f"{text!r} must be above 0 and below a million")
    return float(text)


def configure(parser: argparse.ArgumentParser) -> None:
    add, defaults = parser.add_argument, verify.Budget("")
    add(
        "--calls", type=_positive, default=defaults.calls, help="calls to check for each signature and layout"
    )
    add("--seconds", type=_positive, default=defaults.seconds, help="time limit for one run of a reference")
    add("--megabytes", type=_positive, default=defaults.megabytes, help="size limit for one call's arrays")
    add("--output", type=Path, default=Path("kshim-findings"), metavar="DIR", help="where reproducers go")
    add_json(parser)
    run_command.configure(parser)
    parser.usage = "kshim verify [OPTIONS] (SCRIPT | -m MODULE) [ARGUMENT ...]"


def run(args: argparse.Namespace) -> int:
    command = [sys.executable, *run_command.python_arguments(args)]
    with tempfile.TemporaryDirectory(prefix="kshim-") as folder:
        env = (
            launch.environment() | verify.Budget(folder, args.calls, args.seconds, args.megabytes).variable()
        )
        if not kshim.installed():
            env |= {"KSHIM": "1", "KSHIM_DISABLE": "*"}  # watching needs the hooks, but no rule
        # With --json, standard output is the report's alone.
        status = subprocess.call(command, env=env, stdout=2 if args.json else None)
        found = report.build(Path(folder), args.output.resolve())
    if args.json:
        print_json({"exit_status": status, **report.as_json(found)})
    else:
        print(printable("\n".join(report.lines(found))))
    if status:
        print(f"kshim: the program ended with status {status}", file=sys.stderr)
    return 1 if found.findings else 2 if status else 0
