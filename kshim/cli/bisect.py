"""`kshim bisect`: which rules, on which kernels, decide whether a command passes."""

import argparse
import shlex
from dataclasses import asdict

from kshim.cli import add_json, print_json
from kshim.cli.terminal import printable, progress
from kshim.errors import KshimError
from kshim.verify import bisection


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "kshim bisect [OPTIONS] -- COMMAND ..."
    parser.add_argument(
        "--repeat", type=int, default=2, metavar="N", help="runs that must agree, against flakiness"
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="count a longer run as failing")
    add_json(parser)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="exits with 0 when its results are right")


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command or args.repeat < 1:
        raise KshimError("--repeat must be 1 or more" if command else "name a COMMAND after --")
    found = bisection.bisect(command, args.repeat, args.timeout, progress)
    if args.json:
        print_json(asdict(found))
    else:
        print(printable(found.message))
        for name, value in found.settings.items():
            print(printable(f"{name}={shlex.quote(value)}"))
    return {"nothing": 0, "flaky": 2}.get(found.outcome, 1)
