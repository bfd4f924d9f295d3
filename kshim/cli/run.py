"""`kshim run`: start Python again, with kshim imported before the program and before each child."""

import argparse
import os
import subprocess
import sys

from kshim.errors import KshimError
from kshim.hooks.launch import environment


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "kshim run (SCRIPT | -m MODULE) [ARGUMENT ...]"
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="a module, and its arguments")
    parser.add_argument("script", nargs=argparse.REMAINDER, help="a script, and its arguments")


def python_arguments(args: argparse.Namespace) -> list[str]:
    """What follows `python` to start the program that the command line names."""
    if args.module:
        return ["-m", *args.module, *args.script]
    script = args.script[1:] if args.script[:1] == ["--"] else args.script
    if not script:
        raise KshimError("name a SCRIPT or -m MODULE")
    if not os.path.exists(script[0]):
        raise KshimError(f"{script[0]}: no such file")
    return list(script)


def run(args: argparse.Namespace) -> int:
    command = [sys.executable, *python_arguments(args)]
    if os.name == "nt":
        return subprocess.call(command, env=environment())
    # Taking the place of this process hands the program its signals and its exit status.
    os.execve(sys.executable, command, environment())
