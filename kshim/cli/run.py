"""`kshim run`: start Python again, with kshim imported before the program and before each child."""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec

from kshim.errors import KshimError
from kshim.hooks.launch import environment


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "kshim run (SCRIPT | NOTEBOOK | COMMAND | -m MODULE | -c CODE) [ARGUMENT ...]"
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="a module, and its arguments")
    parser.add_argument("-c", dest="code", nargs=argparse.REMAINDER, help="Python code, and its arguments")
    parser.add_argument(
        "script",
        nargs=argparse.REMAINDER,
        help="a script, an .ipynb file or an installed command, and its arguments",
    )


def command_line(args: argparse.Namespace) -> list[str]:
    """A file of the name wins over a command, and a command of this environment over others on `PATH`."""
    for flag, words in (("-m", args.module), ("-c", args.code)):
        if words:
            return [sys.executable, flag, *words, *args.script]
    script = args.script[1:] if args.script[:1] == ["--"] else args.script
    if not script:
        raise KshimError("name a SCRIPT, a COMMAND, -m MODULE or -c CODE")
    name, *rest = script
    if name and not (os.path.isfile(name) or os.path.isfile(os.path.join(name, "__main__.py"))):
        search = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        if command := shutil.which(name, path=search):
            return [command, *rest]
    if not os.path.exists(name):
        raise KshimError(f"{name}: no such file or command")
    if name.lower().endswith(".ipynb"):
        if not (find_spec("IPython") and find_spec("nbformat")):
            raise KshimError(f"{name}: a notebook needs IPython and nbformat; install kshim[notebook]")
        return [sys.executable, "-m", "kshim.cli.notebook", *script]
    return [sys.executable, *script]


def run(args: argparse.Namespace) -> int:
    command = command_line(args)
    if os.name == "nt":
        return subprocess.call(command, env=environment())
    # Taking the place of this process hands the program its signals and its exit status.
    os.execve(command[0], command, environment())
