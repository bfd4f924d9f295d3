"""Port kshim to the release of a host that this Python has.

    python -m tools.port numba [--since 0.67.0] [--list]

It lists the patched functions that differ from the nearest tested release, and runs the cases of their rules.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence

from packaging.version import Version

from kshim import cli, hooks
from kshim.core.settings import canonical
from kshim.hooks import releases
from kshim.rules import catalog
from tools.fingerprints import of_this_python, targets_of


def changed(host: str, now: Mapping[str, str], before: Mapping[str, str]) -> dict[str, list[str]]:
    """The rules that depend on each function that differs."""
    found: dict[str, list[str]] = {}
    for rule in catalog.ids(host):
        for target in targets_of(rule, host):
            if now[target] != before.get(target):
                found.setdefault(target, []).append(rule)
    return found


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("host", type=canonical, choices=sorted(releases.tested()))
    parser.add_argument("--since", metavar="RELEASE", help="the tested release to compare with")
    parser.add_argument("--list", action="store_true", help="run no case")
    args = parser.parse_args(argv)
    tested = releases.tested()[args.host]
    if args.host not in hooks.importable():
        parser.error(f"{args.host} is not installed")
    if args.since and args.since not in tested:
        parser.error(f"--since: the tested releases are {', '.join(tested)}")
    release, now = of_this_python(args.host)
    older = [each for each in tested if Version(each) <= Version(release)]
    since = args.since or max(older or [min(tested, key=Version)], key=Version)
    found = changed(args.host, now, tested[since])
    print(f"{args.host} {release}: {len(found)} of {len(now)} patched functions differ from {since}")
    for target, rules in sorted(found.items()):
        print(f"  {target}{'' if now[target] else ' (gone)'}: {', '.join(rules)}", flush=True)
    if args.list or not found:
        return 0
    chosen = {rule for rules in found.values() for rule in rules}
    status = cli.main(
        ["matrix", "--here", "--stack", f"here-{args.host}", "--rule", ",".join(sorted(chosen))]
    )
    print("Next, add the release to compat/stacks.toml, run tools.fingerprints, and record the matrix.")
    return status


if __name__ == "__main__":
    sys.exit(main())
