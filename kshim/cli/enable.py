"""`kshim enable`: turn kshim on for every Python process of this environment."""

import argparse
import subprocess
import sys

from kshim.errors import KshimError
from kshim.hooks import startup


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "KSHIM=0 turns it off for one process, and `kshim disable` undoes it."


def run(args: argparse.Namespace) -> int:
    # Isolated, Python finds only what every user of the environment would.
    if subprocess.run([sys.executable, "-I", "-c", "import kshim"], capture_output=True).returncode:
        raise KshimError(
            f"kshim is not installed in {sys.prefix} itself, so its processes could not import it"
        )
    startup.enable()
    print(f"kshim is on for every Python process that starts in {sys.prefix} (wrote {startup.path()})")
    return 0
