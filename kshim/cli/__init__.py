"""The `kshim` command. Each subcommand is a module here with `configure(parser)` and `run(args) -> int`.

Exit status: 0 fine, 1 a finding, 2 could not run.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import kshim
from kshim.errors import KshimError, KshimWarning

COMMANDS = {
    "run": "run a program, and its child processes, under kshim",
    "enable": "turn kshim on for every Python process of this environment",
    "disable": "undo enable",
    "rules": "list the rules, and whether each is on here",
    "explain": "show a rule's or a bug's versions, gate, and a before and after",
    "rewrite": "print a .ll or .cl file, rewritten",
    "doctor": "show this machine's stack, and which known bugs it really has",
    "check": "consult the tables without running a kernel",
    "matrix": "run cases on stacks: unpatched, patched and reference",
    "verify": "find wrong kernels in a program",
    "bisect": "find the rules and kernels that change a command's outcome",
}
_CLOSED_PIPE = 141
"""The status that shells give a command whose reader has gone."""


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else list(argv)
    parser = argparse.ArgumentParser(prog="kshim", description=(kshim.__doc__ or "").partition("\n")[0])
    parser.add_argument("--version", action="version", version=f"kshim {kshim.__version__}")
    commands = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported: `check` must start quickly, and others load hosts.
        if argv[:1] == [name]:
            import_module(f"{__name__}.{name}").configure(subparser)
    args = parser.parse_args(argv)
    try:
        status = int(import_module(f"{__name__}.{args.subcommand}").run(args))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _CLOSED_PIPE
    except (KshimError, KshimWarning) as error:
        print(f"kshim: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("kshim: interrupted", file=sys.stderr)
        return 2


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def print_json(document: dict[str, object]) -> None:
    print(json.dumps({"format": 1, **document}, indent=2))
