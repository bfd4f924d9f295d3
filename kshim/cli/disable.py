"""`kshim disable`: undo `kshim enable`."""

import argparse
import sys

from kshim.hooks import startup


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Programs that import kshim themselves keep it."


def run(args: argparse.Namespace) -> int:
    was = startup.is_enabled()
    startup.disable()
    print(f"kshim {'is no longer' if was else 'was not'} on for every Python process of {sys.prefix}")
    return 0
